"""What mem0, claude-mem and basic-memory keep, as offers for review."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from troth.capture import users as wording
from troth.capture.other_systems import Item, basic_memory, claude_mem, mem0
from troth.capture.rule_files import OTHERS_FOLDERS
from troth.model.dates import to_micros
from troth.model.errors import Invalid
from troth.model.memory import System
from troth.model.workarea import slug
from troth.ops.portability.importing import Offer
from troth.ops.users.metadata import as_tags
from troth.runtime.users import spelled


def system_of(path: Path) -> System | None:
    if claude_mem.recognises(path):
        return "claude-mem"
    if mem0.recognises(path):
        return "mem0"
    return "basic-memory" if basic_memory.recognises(path) else None


def find(folder: Path) -> Iterator[tuple[Path, System]]:
    """In claude-mem's folder, its database. In any folder, basic-memory's notes."""
    if (folder / claude_mem.FILE).is_file():
        yield folder / claude_mem.FILE, "claude-mem"
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in set(folders) - OTHERS_FOLDERS if not f.startswith("."))
        for path in (Path(parent, name) for name in sorted(names)):
            if path.is_file() and basic_memory.recognises(path):
                yield path, "basic-memory"


def offers(
    path: Path, system: System, *, user: str | None, mine: str | None, one_workarea: bool
) -> dict[str | None, list[Offer]]:
    """By the user that they are about. Those under None are the importer's own."""
    read = {"mem0": mem0.read, "claude-mem": claude_mem.read, "basic-memory": basic_memory.read}
    items = read[system](path)
    mixed = one_workarea and len({item.project for item in items}) > 1
    grouped = defaultdict(list)
    for item in items:
        whose = item.user if item.user != "" else user or mine
        if item.user == "" and not whose:
            raise Invalid(
                "import.user_unknown",
                f"{path} has memories that name no user, and every user would be shown them.",
                "Say whose they are with --user ID, or take them as your own with --mine ID.",
            )
        whose = None if whose == mine else whose
        if whose is not None:
            spelled(whose)  # refuses an id that is too long, before anything is written
        grouped[whose].append(_offer(item, system, about_user=whose is not None, mixed=mixed))
    if mine and None not in grouped:
        message = f"{path} has no memory of the user {mine[:80]!r}."
        raise Invalid("import.user_unknown", message, "Give --mine a `user_id` that is in it.")
    return grouped


def _offer(item: Item, system: System, *, about_user: bool, mixed: bool) -> Offer:
    instruction = about_user and wording.needs_review(item.text, by_user=True)
    return Offer(
        text=f"In the project {item.project}: {item.text}" if mixed else item.text,
        quotes=[item.quote],
        kind="convention" if instruction else item.kind,
        layer="L1" if about_user and not instruction else "L2",
        tags=[*item.tags, *as_tags(item.metadata)],
        said_at=to_micros(item.said_at) if item.said_at else None,
        valid_until=to_micros(item.valid_until) if item.valid_until else None,
        below=None if item.project is None else [slug(item.project) or "project"],
        source=system,
    )
