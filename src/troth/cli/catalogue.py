"""Every command, grouped by what a person came to do, with the module that defines it."""

from importlib import import_module

import click

from troth.model.errors import Invalid

SPELLINGS = {"retract": "retire", "list": "learnings"}
EVERYDAY = (
    *("connect", "ingest", "inbox", "remember", "search", "session-search"),
    *("why", "edit", "retire", "erase", "status", "doctor"),
)

SECTIONS: dict[str, dict[str, str]] = {
    "Review": {
        "inbox": "review.deciding",
        "review": "review.deciding",
        "undo": "review.deciding",
        "learnings": "memories.stating",
        "curate": "review.patches",
        "patches": "review.patches",
        "apply-patch": "review.patches",
        "policy": "review.deciding",
    },
    "Remember and recall": {
        "remember": "memories.stating",
        "search": "memories.search",
        "why": "memories.why",
        "edit": "memories.stating",
        "trigger": "memories.stating",
        "retire": "memories.stating",
        "restore": "memories.stating",
        "move": "admin.moving",
        "feedback": "memories.stating",
        "link": "memories.stating",
        "brief": "memories.stating",
        "handoff": "memories.notes",
        "scratchpad": "memories.notes",
        "note": "memories.notes",
    },
    "Beliefs": {
        "believes": "memories.beliefs",
        "recall": "memories.beliefs",
        "conflicts": "memories.beliefs",
        "observe": "memories.beliefs",
        "learn": "memories.beliefs",
        "oppose": "memories.beliefs",
        "merge-subjects": "memories.beliefs",
    },
    "Sessions": {
        "ingest": "sessions.ingest",
        "extract": "sessions.pipeline",
        "session-sync": "sessions.ingest",
        "session-reindex": "sessions.ingest",
        "session-search": "memories.search",
        "sessions": "sessions.past",
        "session": "sessions.past",
        "past": "sessions.past",
    },
    "Health and history": {
        "status": "overview",
        "report": "sessions.report",
        "doctor": "admin.health",
        "diagnostics": "admin.health",
        "graph": "admin.health",
        "timeline": "admin.health",
        "procedures": "memories.upkeep",
        "verify": "admin.integrity",
    },
    "Upkeep": {
        "consolidate": "sessions.pipeline",
        "maintain": "memories.upkeep",
        "meta": "memories.upkeep",
        "render": "sessions.pipeline",
        "erase": "admin.integrity",
        "export": "admin.portability",
        "import": "admin.portability",
        "sync": "admin.sharing",
        "backup": "admin.integrity",
        "rebuild": "admin.integrity",
    },
    "Agents and people": {
        "init": "sessions.pipeline",
        "connect": "agents.hosts",
        "disconnect": "agents.hosts",
        "workareas": "admin.workareas",
        "keys": "admin.keys",
        "share": "admin.sharing",
        "promote": "memories.stating",
        "ui": "admin.serve",
        "serve": "admin.serve",
        "mcp": "agents.mcp",
        "hook": "agents.hosts",
        "completion": "admin.completion",
        "help": "help",
    },
}

MODULES = {name: module for commands in SECTIONS.values() for name, module in commands.items()}


def find(name: str) -> click.Command:
    """Imports only the command that was asked for."""
    name = SPELLINGS.get(name, name)
    if name not in MODULES:
        from difflib import get_close_matches

        near = "".join(f" Did you mean {n}?" for n in get_close_matches(name, MODULES, 1))
        raise Invalid("usage", f"There is no command {name!r}.{near}", "Run `troth help --all`.")
    defined = vars(import_module(f"troth.cli.{MODULES[name]}")).values()
    return next(c for c in defined if isinstance(c, click.Command) and c.name == name)


def summary(declared: click.Command) -> str:
    return (declared.help or "").strip().partition("\n")[0].removesuffix(".")
