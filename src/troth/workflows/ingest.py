"""The main job in one call: from transcripts to proposals, and all of it searchable."""

import os
from collections.abc import Iterable

from msgspec import Struct

from troth.model.errors import Invalid, Unavailable
from troth.model.workarea import UNIVERSE
from troth.ops.access.keys import whoami
from troth.ops.past import report
from troth.ops.recall import search
from troth.ops.review import inbox as review
from troth.ops.sessions.extraction import Extracted
from troth.ops.upkeep import ground
from troth.ops.upkeep.engine import Scan
from troth.ops.upkeep.presets import check_ground
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.search.neural import models
from troth.workflows import phases
from troth.workflows.settings import read_settings, save_setting
from troth.workflows.syncing import Synced

_NOT_ENGLISH = (
    "Many of your prompts are not in English. To search them by meaning, run `troth "
    "session-reindex --model multilingual`, which downloads 480 MB. `--model english` ends this "
    "notice."
)


class Ingested(Struct, kw_only=True):
    synced: Synced
    extracted: Extracted
    consolidated: phases.Consolidated
    embedded: int
    mistakes: report.Mistakes
    outdated: int  # memories newly proposed for retirement, since what they name is gone
    inbox: int
    notice: str | None


def ingest(
    client: Client,
    paths: StrPath | Iterable[StrPath] = (),
    *,
    workarea: str | None = None,
    llm_agent: str | None = None,
) -> Ingested:
    """Store, read and index transcripts: those given, or else every host's on this machine.

    `llm_agent` names the agent that reads them this once, or is "none".
    """
    call = client.connection.call
    extracted = Extracted()
    extracted.add(first := phases.extract(client, paths, workarea=workarea, llm_agent=llm_agent))
    # A yes for one run covers the reading whose cost was shown, and no more.
    consolidated = phases.follow_extraction(client, extracted, workarea, llm_agent and "none")
    embedded, notice = index_if_possible(client)
    # A person's transcripts are of all their projects, wherever they run this.
    named = workarea or client.connection.standpoint.workarea
    everywhere = named or (UNIVERSE if call(whoami).held_by == "human" else None)
    outdated = call(check_ground, workarea=everywhere)
    inbox = call(review.inbox, limit=1, workarea=workarea).total
    return Ingested(
        synced=first.synced or Synced(),
        extracted=extracted,
        consolidated=consolidated,
        embedded=embedded,
        mistakes=call(report.mistakes, workarea=everywhere),
        outdated=len(outdated),
        inbox=inbox,
        notice=notice,
    )


def watched_paths(client: Client, result: Ingested) -> list[str] | None:
    """The paths that decide what `ingest` does, besides the transcripts and the home's own files.

    None if more than files decide it.
    """
    connection = client.connection
    if not (isinstance(connection, Caller) and connection.home.notes_its_head):
        return None
    if result.notice or result.synced.problems or result.consolidated.folders:
        return None
    if read_settings(client.home).has_model or connection.call(whoami).held_by != "human":
        return None
    with connection.reading(connection.standpoint.workarea or UNIVERSE) as request:
        return sorted(set(ground.watched(Scan(request, only_writable=True))))


def fetch_model(client: Client) -> str | None:
    """Download the model, which a hook never does. Says why, if it is out of reach."""
    if not isinstance(client.connection, Caller):
        return None
    from troth.search.neural import embedder

    name = _chosen_model(client) or models.DEFAULT_MODEL
    try:
        embedder.load(name)
    except Unavailable as error:
        return f"{error} {models.without(name)}"
    return None


def index_if_possible(client: Client, *, check_model: bool = False) -> tuple[int, str | None]:
    """How many texts were embedded, and a notice if the model is out of reach or ill suited."""
    connection = client.connection
    try:
        indexed = connection.call(search.index, check_model=check_model)
    except Unavailable as error:
        if not error.code.startswith("model."):
            raise
        return 0, f"{error} {models.without(_chosen_model(client) or models.DEFAULT_MODEL)}"
    may_choose = isinstance(connection, Caller) and not _chosen_model(client)
    return indexed.embedded, _NOT_ENGLISH if indexed.foreign and may_choose else None


def _chosen_model(client: Client) -> str | None:
    connection = client.connection
    return connection.home.setting("TROTH_MODEL") if isinstance(connection, Caller) else None


def choose_model(client: Client, name: str) -> None:
    """Save a home's embedding model, once it is known to load. It applies from the next `open`."""
    from troth.search.neural import embedder

    if not isinstance(client.connection, Caller):
        cause, hint = "The server chooses its own model.", "Run this on the server."
        raise Invalid("model.not_yours", cause, hint)
    if os.environ.get("TROTH_MODEL"):
        raise Invalid("model.set_twice", "TROTH_MODEL names a model too.", "Unset it first.")
    name = models.NAMED.get(name, name)
    if os.path.isdir(folder := os.path.expanduser(name)):
        name = os.path.abspath(folder)
    embedder.load_for_turns(name)  # so going back to the default needs no download
    save_setting(client.home, "model", name)
