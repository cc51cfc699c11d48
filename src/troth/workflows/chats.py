"""Adding a user's messages. A model, if one is set, is called from the application's machine."""

from contextlib import closing

from msgspec import structs

from troth.capture.llm.answers import ABOUT_USERS, UserFinding, UserReading, json_lines
from troth.capture.llm.model import Model, Spent
from troth.model.errors import Invalid, Unavailable
from troth.ops.users.keeping import Added, Message, user_add, user_keep
from troth.ops.users.metadata import SAID, Metadata
from troth.ops.users.recalling import UserTurn, user_memories, user_messages
from troth.runtime.operation import Client
from troth.workflows.settings import Settings, read_settings

_KNOWN = 100  # of the user's latest statements, which the model may find changed
_MEANWHILE = 100  # turns that other calls may have added to the session since
_LONGEST_TURN = 4000  # characters that the model is sent


def add(
    client: Client,
    messages: str | list[Message],
    *,
    session: str = "chat",
    metadata: Metadata | None = None,
) -> Added:
    """Store a conversation's new messages, and keep what the user says in them about themselves.

    It reads with LLM_ENDPOINT or LLM_COMMAND if one is set, and otherwise with rules.
    """
    call = client.connection.call
    # A person's own coding agent is never sent their customers' words.
    settings = structs.replace(read_settings(client.home), llm_agent="")
    by_rules = not settings.has_model
    added = call(user_add, messages, session=session, metadata=metadata, extract=by_rules)
    if by_rules or not added.turns:
        return added
    recent = call(user_messages, session, limit=len(added.turns) + _MEANWHILE)
    before = [turn for turn in recent if turn.id < added.turns[0] and turn.role != "user"][-1:]
    turns = [*before, *(turn for turn in recent if turn.id in added.turns)]
    if any(turn.role == "user" for turn in turns):
        findings = None
        try:
            findings = _ask(client, settings, turns)
        except (Invalid, Unavailable) as error:  # the turns are stored, so no later call reads them
            added.notice = f"Read by rules, since the model could not be used. {error}"
        read = [turn.id for turn in turns]
        added.results = call(user_keep, session, read, findings, metadata=metadata).results
    return added


def _ask(client: Client, settings: Settings, turns: list[UserTurn]) -> list[UserFinding]:
    from troth.workflows.worker import transport

    known = client.connection.call(user_memories, limit=_KNOWN)
    lines = [{"id": each.id, "text": each.text} for each in known if SAID in each.tags]
    findings = []
    with closing(Model(transport(settings), Spent())) as model:
        for part in _parts(turns, 4 * settings.llm_input_tokens):
            effort = settings.extraction_reasoning_effort
            data = json_lines([*lines, *part])
            findings += model.ask(ABOUT_USERS, data, UserReading, effort, Spent()).memories
    return findings


def _parts(turns: list[UserTurn], size: int) -> list[list[dict[str, object]]]:
    parts: list[list[dict[str, object]]] = []
    room = 0
    for turn in turns:
        text = turn.text[:_LONGEST_TURN]
        if len(text) > room:
            parts.append([])
            room = size
        parts[-1].append({"turn": turn.id, "role": turn.role, "text": text})
        room -= len(text)
    return parts
