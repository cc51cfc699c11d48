"""The tree of workareas, as dotted paths under `universe`."""

import re
from collections.abc import Iterable
from typing import Literal

from troth.model import NamedTuple
from troth.model.errors import Conflict, Invalid

UNIVERSE = "universe"
USER = "@"  # begins the name of an application's user, and of their workarea. No other name has it.

Status = Literal["development", "committed", "validated"]
Mode = Literal["standard", "in_progress"]
Policy = Literal["off", "high-only", "all-eligible", "user-facts"]

LADDER: tuple[Status, ...] = ("development", "committed", "validated")
BRIEF_MAX_TOKENS = 400


class Node(NamedTuple):
    path: str
    person: str | None  # whose root it is under
    status: Status = "development"
    mode: Mode = "standard"
    policy: Policy | None = None  # None follows the parent
    policy_by: str | None = None
    brief_max_tokens: int | None = None


def root_of(person: str) -> str:
    return f"{UNIVERSE}.{person}"


def is_user(name_or_path: str) -> bool:
    return USER in name_or_path


def parent_of(path: str) -> str:
    return path.rpartition(".")[0]


def within(path: str, ancestor: str) -> bool:
    return path == ancestor or path.startswith(f"{ancestor}.")


def related(a: str, b: str) -> bool:
    """Whether someone can work where both apply. Siblings never contradict each other."""
    return within(a, b) or within(b, a)


def lineage(path: str) -> list[str]:
    """The path, then each of its ancestors up to `universe`."""
    names = path.split(".")
    return [".".join(names[:depth]) for depth in range(len(names), 0, -1)]


def without_credentials(remote: str) -> str:
    """A password may contain an unescaped slash or @, and the query may contain a token.

    What names the repository stays: any character of an SSH path, and a query that chooses it.
    """
    remote = re.sub(
        r"(?<=://)(?:[^/:\[]*:(?!\d*/).*|[^/]*)@|^[^/@:]*:[^/@]*@(?=[^/]*:)", "", remote[:4000]
    )
    if not remote.lower().startswith(("http", "ftp")) or "://" not in remote:
        return remote
    address, *rest = re.split(r"(?=[?#&;])", remote)
    naming = r"[?&;](?:p|repo|repository|project|path)=.*|[^=]*\.git/?|[&;][^=]*"
    return address + "".join(part for part in rest if re.fullmatch(naming, part))


def fold_name(name: str) -> str:
    if name.isascii():  # every hook comes here, and need not load Unicode's tables
        return name.strip().lower()
    import unicodedata

    return unicodedata.normalize("NFKC", name).strip().lower()


def slug(text: str) -> str:
    """The nearest valid name to any text."""
    if text.isascii() and text.replace("-", "").isalnum():
        return text.lower().strip("-")[:60]
    import unicodedata

    kept = (c if c in "_-" or unicodedata.category(c)[0] in "LMN" else " " for c in fold_name(text))
    return re.sub(" +", "-", "".join(kept).strip(" -")[:60].strip())


def parse_name(name: str, what: str) -> str:
    if not name.strip() or slug(name) != fold_name(name):
        raise Invalid(
            "name.invalid",
            f"{name[:80]!r} cannot name a {what}.",
            f"Use up to 60 letters, digits, hyphens and underscores, such as {slug(name) or 'a1'}.",
        )
    return fold_name(name)


def check_may_climb(node: Node, to: str, below: Iterable[Node], *, in_progress: bool) -> None:
    """A status moves forward, one step at a time."""
    following = LADDER[LADDER.index(node.status) + 1 :][:1]
    if node.path == UNIVERSE or (to == "validated" and node.path == root_of(node.person or "")):
        cause, hint = "stays committed", "Validate a workarea below it."
    elif to not in following:
        cause = f"is in {node.status}, and moves only forward, one step at a time"
        hint = f"Propose {following[0]}." if following else "There is no further step."
    elif in_progress:
        cause, hint = "is in progress", "Return it to standard with `troth workareas mode` first."
    elif to == "validated" and any(child.status != to for child in below):
        cause, hint = "has a workarea below it that is not validated", "Validate those first."
    else:
        return
    raise Conflict("workarea.transition_refused", f"{node.path} {cause}.", hint)
