"""What a hook says of earlier sessions. A record is not an instruction, so it is very little:
what Troth identified, and an excerpt of what this person typed. docs/moments.md has the rule."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING
from zlib import crc32

from troth.model import NamedTuple
from troth.model.spelling import within
from troth.render import history
from troth.render.context import fence
from troth.render.text import tokens
from troth.runtime.request import Request
from troth.store.queries import recalling, work
from troth.store.queries.work import Session
from troth.store.view import View

if TYPE_CHECKING:  # only a prompt needs this, and the stemmer with it
    from troth.search.earlier import Past

PROMPTED = "prompted"  # the mark of a session that has had its first prompt
_SESSIONS = 300  # the latest, which a prompt is compared with
_EXCERPT = 140  # characters
_PROMPTS = 6  # of a session, in search of one to quote
_SAME_WORDS = 0.6  # of the shorter text, from which a sentence counts as a memory's words
_ONLY_WORDS = bytes(c if chr(c).isalnum() or c == ord("_") else ord(" ") for c in range(256))


class Pointer(NamedTuple):
    line: str
    mark: str


def fitting(pointers: list[Pointer], budget: int) -> tuple[list[Pointer], int]:
    """Those that fit, and the tokens that they take with their heading."""
    kept, used = [], tokens(fence("", history.HEADING))
    for each in pointers:
        if used + (size := tokens(each.line) + 1) <= budget:
            kept.append(each)
            used += size
    return kept, used if kept else 0


class Earlier:
    """The person's other sessions in this project."""

    def __init__(self, request: Request, view: View, session: str) -> None:
        self.request, self.view, self._own = request, view, session
        self.branch = request.place and request.place.branch
        self.sessions: dict[int, Session] = {}  # those looked at so far, with their subagents'

    def latest(self, wanted: int, branch: str | None = None) -> list[Session]:
        """Those that are no subagent's, the latest first."""
        view, here, most = self.view, self.request.here, wanted + 1
        while True:
            since, is_all = recalling.earliest_start(view, here, branch, most)
            every = work.sessions(view, [here], since).values()
            others = [each for each in every if self._own not in (each.name, each.parent)]
            main = [s for s in others if not s.parent and branch in (None, s.branch)][:wanted]
            # A subagent ends after its parent began, so these have all of theirs.
            if is_all or (len(main) == wanted and all(s.started_at >= since for s in main)):
                self.sessions |= {each.no: each for each in others}
                return main
            most *= 4

    def last_work(self) -> list[Pointer]:
        """The last session on this branch that did something, and the last of all if it differs."""
        found: dict[int, Pointer] = {}
        for branch in (self.branch, None) if self.branch else (None,):
            files = self._files(main := self.latest(5, branch))
            for each in main:
                if pointer := found.get(each.no) or self._pointer(each, files[each.no]):
                    found[each.no] = pointer
                    break
        return list(found.values())

    def for_prompt(self, prompt: str, shown: Collection[str]) -> list[Pointer]:
        """A first prompt is compared with what sessions did, and any prompt with what was said."""
        from troth.search.earlier import Asked, goes_on, telling_terms

        is_first, telling = PROMPTED not in shown, telling_terms(prompt)
        if len(telling) < 3 and (is_first or "?" in prompt) and goes_on(prompt):
            return [each for each in self.last_work() if each.mark not in shown]
        if len(telling) < (1 if is_first else 2):
            return []
        asked = Asked(prompt, self.pasts(self.latest(_SESSIONS), with_files=is_first))
        found = asked.on_the_same_work(self.branch, self.request.top) if is_first else []
        found += [past for past in asked.on_the_same_subject()[:1] if past not in found]
        new = [self.sessions[past.no] for past in found if _mark(past.name) not in shown]
        files = self._files(new)
        return list(filter(None, (self._pointer(each, files[each.no], telling) for each in new)))

    def pasts(self, main: list[Session], *, with_files: bool = True) -> "list[Past]":
        from troth.search.earlier import Past

        files = self._files(main if with_files else [])
        said = recalling.subject_terms(self.view, [each.no for each in main])
        return [
            Past(s.no, s.name, s.branch, s.top, s.last_at, [*files[s.no]], said.get(s.no, ()))
            for s in main
        ]

    def _files(self, main: list[Session]) -> dict[int, dict[str, None]]:
        """What each session and its subagents edited, the most edited first."""
        nos = {each.name: each.no for each in main}
        owners = {no: nos[n] for no, s in self.sessions.items() if (n := s.parent or s.name) in nos}
        files: dict[int, dict[str, None]] = defaultdict(dict)
        for no, given in recalling.edited(self.view, [*owners]) if owners else ():
            if path := within(given, self.sessions[no].top, self.sessions[no].folder):
                files[owners[no]][path] = None
        return files

    def _pointer(
        self, past: Session, files: Collection[str], about: Collection[int] = ()
    ) -> Pointer | None:
        """None if there is nothing to say of the session but its name."""
        if not ((typed := self._excerpt(past.no, about)) or files):
            return None
        line = history.line(past.name, past.last_at, past.branch, typed, [*files])
        return Pointer(line, _mark(past.name))

    def _excerpt(self, session: int, about: Collection[int] = ()) -> str:
        """The opening of the prompt that is most about these terms, or else of the first."""
        from troth.capture.rules.prose import typed_opening

        prompts = recalling.typed(self.view, session, most=_PROMPTS * (4 if about else 1))
        openings: Iterable[list[str]] = filter(None, map(typed_opening, prompts))
        if about:
            from troth.search.earlier import telling_terms

            openings = sorted(
                openings, key=lambda said: -len(telling_terms(" ".join(said)).intersection(about))
            )
        for said in islice(openings, _PROMPTS):
            text = " ".join(each for each in said if not self._is_unapproved(each))
            if len(text.split()) >= 3 or len(text) >= 12:
                cut = text[: _EXCERPT + 1].rpartition(" ")[0] or text[:_EXCERPT]
                return text if len(text) <= _EXCERPT else f"{cut}…"
        return ""

    def _is_unapproved(self, sentence: str) -> bool:
        said = _words(sentence)
        return any(
            (shared := len(said & other)) >= _SAME_WORDS * len(said)
            or shared >= _SAME_WORDS * len(other)
            for other in self._unapproved
        )

    @cached_property
    def _unapproved(self) -> list[set[str]]:
        texts = recalling.unapproved_words(self.view, self.request.here)
        return list(filter(None, map(_words, set(texts))))


def _mark(name: str) -> str:
    return f"{crc32(name.encode()):x}@prompt"


def _words(text: str) -> set[str]:
    """Each character is a word, in scripts that have no spaces."""
    if text.isascii():
        return set(text.encode().lower().translate(_ONLY_WORDS).decode().split())
    found = re.findall(r"\w+", text.lower())
    if max("".join(found), default="") < "\u2e80":
        return set(found)  # the full pattern takes a hook 2 ms to compile
    return set(re.findall(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+", text.lower()))
