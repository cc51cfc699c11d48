"""The citations that an agent ends a reply with, in Troth's spelling and in Codex's."""

from troth.capture.injected import strip_blocks
from troth.model import NamedTuple
from troth.model.patterns import lazy

_OPENING = lazy(r"<(?:oai-)?mem-citation>")
_CLOSING = lazy(r"</(?:oai-)?mem-citation>|<(?:rollout|thread)_ids>")
_TAG = lazy(r"</?(?:citation_)?entries>")
_NOTE = lazy(r"\|\s{0,9}note\s{0,9}=\s{0,9}\[[^\]\n]{0,500}\]?")
_ENTRY = lazy(
    r"\b(?P<id>m_[0-9a-f]{12})\b"
    r"|(?<![\w.-])(?<!\.codex/memories/)"  # that folder is Codex's own
    r"(?P<file>(?:MEMORY|memory_summary|raw_memories|rollout_summaries/[\w-]{1,120}"
    r"|skills/[\w-]{1,80}/SKILL)\.md):L?(?P<first>\d{1,9})(?:\s?[-–]\s?L?(?P<last>\d{1,9}))?"
)


class Lines(NamedTuple):
    """Lines of a memory folder's file, counted from 1. `last` is one of them."""

    file: str
    first: int
    last: int


def citations(reply: str) -> list[str | Lines]:
    """Each memory id and each range of lines that is cited, once. Malformed entries are skipped."""
    cited: list[str | Lines] = []
    for block in _OPENING.split(reply)[1:]:
        entries = _NOTE.sub("\n", _TAG.sub("\n", _CLOSING.split(block, 1)[0]))
        for found in _ENTRY.finditer(entries.replace("\\", "/")):
            if found["id"]:
                cited.append(found["id"])
            elif 0 < (first := int(found["first"])) <= (last := int(found["last"] or first)):
                cited.append(Lines(found["file"], first, last))
    return [*dict.fromkeys(cited)]


def without_citations(reply: str) -> str:
    return strip_blocks(reply, "(?:oai-)?mem-citation") if "mem-citation" in reply else reply
