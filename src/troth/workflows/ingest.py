"""The main job in one call: from transcripts to proposals, and all of it searchable."""

from collections.abc import Iterable

from msgspec import Struct

from troth.model.errors import Unavailable
from troth.model.workarea import UNIVERSE
from troth.ops.access.keys import whoami
from troth.ops.past import report
from troth.ops.recall import search
from troth.ops.review import inbox as review
from troth.ops.sessions.extraction import Extracted
from troth.ops.upkeep.presets import check_ground
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.workflows import phases
from troth.workflows.syncing import Synced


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


def fetch_model(client: Client) -> str | None:
    """Get ready what hooks need and never download. Says why, if the model is out of reach."""
    if not isinstance(client.connection, Caller):
        return None
    from troth.search import embedder, lexicon, models

    name = client.connection.home.setting("TROTH_MODEL") or models.DEFAULT_MODEL
    try:
        lexicon.ensure(embedder.load(name))
    except Unavailable as error:
        return f"{error} Until then, search goes by keyword."
    return None


def index_if_possible(client: Client) -> tuple[int, str | None]:
    """How many texts were embedded, and why none were if the model is out of reach."""
    try:
        return client.connection.call(search.index).embedded, None
    except Unavailable as error:
        if not error.code.startswith("model."):
            raise
        return 0, f"{error} Until then, search goes by keyword."
