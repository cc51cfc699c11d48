"""What a hook says of earlier sessions. A record is not an instruction, so it is very little:
what Troth identified, and an excerpt of what this person typed. docs/moments.md has the rule."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from troth.model.shell import within
from troth.render import history
from troth.runtime.request import Request
from troth.search.earlier import Asked, Past, goes_on, telling_terms
from troth.store.queries import recalling, work
from troth.store.view import View

PROMPTED = "prompted"  # the mark of a session that has had its first prompt
_SESSIONS = 300  # the latest, which a prompt is compared with
_EXCERPT = 140  # characters
_PROMPTS = 6  # of a session, in search of one to quote
_SAME_WORDS = 0.6  # of the shorter text, from which a sentence counts as a memory's words


class Pointer(NamedTuple):
    line: str
    mark: str


class Earlier:
    """The person's other sessions in this project, the latest first."""

    def __init__(self, request: Request, view: View, session: str) -> None:
        self.request, self.view = request, view
        self.branch = request.place and request.place.branch
        every = work.sessions(view, [request.here])
        self.sessions = {
            no: each for no, each in every.items() if session not in (each.name, each.parent)
        }

    def last_work(self) -> list[Pointer]:
        """The last session on this branch that did something, and the last of all if it differs."""
        main = [each for each in self.sessions.values() if not each.parent]
        on_branch = [each for each in main if self.branch and each.branch == self.branch]
        found = {}
        for group in (on_branch, main):
            for past in self.pasts(group[:5], with_terms=False):
                if pointer := self._pointer(past):
                    found[past.no] = pointer
                    break
        return list(found.values())

    def for_prompt(self, prompt: str, shown: Collection[str]) -> list[Pointer]:
        """A first prompt is compared with what sessions did, and any prompt with what was said."""
        is_first, telling = PROMPTED not in shown, telling_terms(prompt)
        if goes_on(prompt) and len(telling) < 3 and (is_first or "?" in prompt):
            return [each for each in self.last_work() if each.mark not in shown]
        if len(telling) < (1 if is_first else 2):
            return []
        main = [each for each in self.sessions.values() if not each.parent][:_SESSIONS]
        asked = Asked(prompt, self.pasts(main, with_terms=True, with_files=is_first))
        found = asked.on_the_same_work(self.branch, project_top(self.request)) if is_first else []
        found += [past for past in asked.on_the_same_subject()[:1] if past not in found]
        if not is_first:
            found = self.pasts([self.sessions[past.no] for past in found], with_terms=False)
        pointers = (self._pointer(past, telling) for past in found if _mark(past) not in shown)
        return list(filter(None, pointers))

    def pasts(
        self, main: list[work.Session], *, with_terms: bool, with_files: bool = True
    ) -> list[Past]:
        nos = {each.name: each.no for each in main}
        owners = {no: nos.get(s.parent or s.name) for no, s in self.sessions.items()}
        files: dict[int | None, dict[str, None]] = defaultdict(dict)
        family = [no for no, owner in owners.items() if owner and with_files]
        for no, given, _ in recalling.edited(self.view, family) if family else ():
            if path := within(given, self.sessions[no].top, self.sessions[no].folder):
                files[owners[no]][path] = None
        terms: dict[int, set[int]] = defaultdict(set)
        for no, packed in recalling.subject_terms(self.view, [*nos.values()]) if with_terms else ():
            terms[no].update(memoryview(packed).cast("I"))
        return [
            Past(s.no, s.name, s.branch, s.top, s.last_at, [*files[s.no]], terms[s.no])
            for s in main
        ]

    def _pointer(self, past: Past, about: Collection[int] = ()) -> Pointer | None:
        """None if there is nothing to say of the session but its name."""
        if not ((typed := self._excerpt(past.no, about)) or past.files):
            return None
        line = history.line(past.name, past.last_at, past.branch, typed, past.files)
        return Pointer(line, _mark(past))

    def _excerpt(self, session: int, about: Collection[int] = ()) -> str:
        """The opening of the prompt that is most about these terms, or else of the first."""
        from troth.capture.rules.prose import typed_opening

        prompts = recalling.typed(self.view, session, most=_PROMPTS * (4 if about else 1))
        openings: Iterable[list[str]] = filter(None, map(typed_opening, prompts))
        if about:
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
            len(said & other) >= _SAME_WORDS * min(len(said), len(other))
            for other in self._unapproved
        )

    @cached_property
    def _unapproved(self) -> list[set[str]]:
        texts = recalling.unapproved_words(self.view, self.request.here)
        return list(filter(None, map(_words, texts)))


def project_top(request: Request) -> str | None:
    """The checkout's top, or the folder that `init` made a project, or the current one."""
    if not (place := request.place):
        return None
    bound = {each.alias for each in request.known(place).bindings} if place.inside else set()
    tops = [*(alias for alias in place.inside if alias in bound), *place.aliases]
    return next((a.partition(":")[2] for a in tops if a.startswith(("tree:", "folder:"))), None)


def _mark(past: Past) -> str:
    return f"{crc32(past.name.encode()):x}@prompt"


def _words(text: str) -> set[str]:
    """Each character is a word, in scripts that have no spaces."""
    if text.isascii():  # the full pattern takes a hook 2 ms to compile
        return set(re.findall(r"\w+", text.lower()))
    return set(re.findall(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+", text.lower()))
