"""Which session a subagent worked for, from what its host calls it and where it keeps it."""

import re


def possible_parents(name: str, host: str | None, path: str | None) -> set[str]:
    """Claude Code's subagent is `PARENT.AGENT`. Others lie in a folder named after the parent."""
    if host in (None, "generic") or path is None:
        return set()
    folders = re.split(r"[/\\]", path)[-4:-1]
    ids = (folder.rpartition("_")[2] for folder in folders)  # pi puts the time before the id
    return {name.rpartition(".")[0], *ids} - {"", name}
