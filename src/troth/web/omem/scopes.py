"""OMEM's scope `agent:NAME`, which is the default of `omem.wrap`.

What is observed is held, so no other key sees it before review. The scope also keeps it from
the other agents that share the key. It is stored as a tag.
"""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import structs

from troth.client import Troth
from troth.model.errors import Invalid
from troth.model.memory import Memory

M = TypeVar("M", bound=Memory)

_TAG = "scope:agent:"


def _tag(agent: str) -> str:
    """OMEM's clients spell the prefix once, twice or not at all."""
    return _TAG + agent.removeprefix("agent:").removeprefix("agent:").strip()


def check_shared(scope: object) -> None:
    if scope not in (None, "org"):
        raise Invalid(
            "scope.unsupported",
            f"The scope {str(scope)[:80]!r} is not supported. Only `observe` takes agent:NAME.",
            "For a team, pass its workarea as the project. For a user, use Troth's `for_user`.",
        )


def as_tags(scope: str | None) -> list[str]:
    if scope and scope.startswith("agent:") and _tag(scope) != _TAG:
        return [_tag(scope)]
    check_shared(scope)
    return []


def tags_of(memory: Memory) -> list[str]:
    return [tag for tag in memory.tags if tag.startswith(_TAG)]


def scope_of(memory: Memory) -> str:
    return ",".join(tag.removeprefix("scope:") for tag in tags_of(memory)) or "org"


def admits(memory: Memory, viewer: str | None) -> bool:
    """As in OMEM, a read that names no agent has all that the key sees."""
    return not (viewer and (tags := tags_of(memory))) or _tag(viewer) in tags


def shown(memory: Troth, found: Iterable[M], viewer: str | None) -> list[M]:
    """Those that the viewer sees, disputed only by others that it sees."""
    kept = [each for each in found if admits(each, viewer)]
    rivals = {id for each in kept for id in each.conflicts} if viewer else set()
    hidden = {id for id in rivals if not admits(memory.read(id), viewer)}
    for each in kept:
        each.conflicts = [id for id in each.conflicts if id not in hidden]
    return kept


def widen(memory: Troth, known: M, tags: list[str], quote: str | None) -> M:
    """Another agent has said the same, so a new version is in its scope too."""
    had = tags_of(known)
    if not had or (tags and set(tags) <= set(had)):
        return known
    tags = [*known.tags, *tags] if tags else [tag for tag in known.tags if tag not in had]
    made = memory.remember(
        known.text,
        about=known.about,
        claim=known.claim,
        kind=known.kind,
        note=quote,
        tags=tags,
        label=known.label,
        supersedes=known.id,
    )
    return structs.replace(known, id=made.id, state=made.state, tags=tags)
