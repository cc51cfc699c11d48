"""What `doctor`, `diagnostics` and `status` report."""

from typing import Literal

from msgspec import Struct


class Finding(Struct):
    check: str
    level: Literal["ok", "warning", "error"]
    message: str
    fix: str | None = None  # every finding that is not ok has one
    ids: list[str] = []  # of what it concerns


class FolderStatus(Struct, kw_only=True):
    root: str
    workarea: str | None  # None until something is rendered there
    rollout_summaries: int = 0
    skills: int = 0
    edited: int = 0  # files and notes that the next run turns into proposals
