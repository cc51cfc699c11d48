"""Which session a subagent worked for, from what its host calls it and where it keeps it."""


def possible_parents(
    name: str, host: str | None, path: str | None, started_by: str | None
) -> set[str]:
    """Codex and OpenCode name the parent. Claude Code's subagent is called `PARENT.AGENT`, and
    other hosts keep theirs in a folder named after the parent."""
    if started_by:
        return {started_by}
    if host in (None, "generic") or path is None:
        return set()
    folders = path.replace("\\", "/").split("/")[-4:-1]
    ids = (folder.rpartition("_")[2] for folder in folders)  # pi puts the time before the id
    return {name.rpartition(".")[0], *ids} - {"", name}
