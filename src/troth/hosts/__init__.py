"""Agent hosts: the hook that they run, and connecting them. Every hook imports this file."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from troth.ops.health import Finding
    from troth.ops.home import StrPath


def checks(home: "StrPath | None" = None) -> "list[Finding]":
    """Try each connection as its host would, and change nothing."""
    from troth.hosts.health import examine

    return examine(home)
