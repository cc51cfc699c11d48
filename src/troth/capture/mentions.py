"""The files, scripts and branches that a memory's text relies on.

These are only candidates: `Node.js` and `make sure` are among them. A repository's history
decides which were ever real. Hooks have no history to ask, so they use the stricter
`model.paths.named_in`.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from troth.model.patterns import AGAINST, lazy, sentence_spans

Sort = Literal["file", "script", "branch"]


class Mention(NamedTuple):
    sort: Sort
    name: str  # a script's begins with its runner, as in `make lint`


_WORD = lazy(r"[\w.@\[\]/\\+-]{2,200}")
_PATH = lazy(r".*[\w\]]/.*|.*\.[A-Za-z]\w{0,11}|\w*(?:Make|Docker|Just|Proc|Gem)file")
_SCRIPT = lazy(r"\b(npm|pnpm|yarn|bun|make|just|mise) (?:run )?([A-Za-z][\w:-]{0,80}\w)")
_BRANCH = lazy(
    r"(?i)(?:\bbranch(?: is| called| named)?:? |\borigin[ /]|\bgit (?:checkout|switch) )"
    r"[`'\"]?([\w./-]{1,200})|(?<![\w./-])([\w./-]{1,200})(?=[`'\"]? branch\b)"
)
# A sentence about removing something stays true after that thing is gone.
_ABOUT_ABSENCE = lazy(
    r"(?i)\b(?:remov|delet|deprecat|renam|replac|migrat|obsolet|supersed)\w*|\b(?:dropp?(?:ed)?"
    r"|moved?|gone|legacy|no longer|used to|formerly|get rid|temporary|if (?:it|there))\b"
    r"|\b(?:does|do|must|should)(?: not|n['’]t) exist"
)
_UNWANTED = lazy(
    rf"(?i)(?:\b(?:{AGAINST}|instead of|rather than)\b|n['’]t\b)"
    r"(?! (?:\w+ )?(?:edit|touch|modify|change|forget|skip)\w*\b).*?(?=[,;] (?:use|run|but)\b|;|$)"
)
_MADE = lazy(
    r"(?i)\b(?:creat|generat|writ|sav)(?:e|es|ed|ing|ten)\b.*?(?=\b(?:by|with|using|from)\b|$)"
)


def mentions(text: str) -> list[Mention]:
    return list(dict.fromkeys(found for part in _relied_on(text) for found in _named(part)))


def _relied_on(text: str) -> Iterator[str]:
    """Each sentence, without what it forbids, or says is made only when needed."""
    for start, end in sentence_spans(text):
        if not _ABOUT_ABSENCE.search(sentence := text[start:end]):
            yield _MADE.sub(" ", _UNWANTED.sub(" ", sentence))


def _named(text: str) -> Iterator[Mention]:
    for word in _WORD.findall(text):
        path = word.replace("\\", "/").rstrip(".").removeprefix("@").removeprefix("./")
        if _PATH.fullmatch(path) and not path.startswith(("/", "../")):
            yield Mention("file", path.rstrip("/"))
            yield Mention("branch", path.removeprefix("origin/"))
    for runner, script in _SCRIPT.findall(text):
        kind = runner if runner in ("make", "just", "mise") else "npm"
        yield Mention("script", f"{kind} {script}")
    for after, before in _BRANCH.findall(text):
        yield Mention("branch", (after or before).rstrip(".").removeprefix("origin/"))
