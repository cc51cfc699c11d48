"""Text to index terms. Standard library and the stemmer only, because hooks run it.

A term is the CRC-32 of a folded, stemmed word. Query text is never parsed as a syntax.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import iadd
from zlib import crc32

from troth.model.patterns import lazy
from troth.search.stemming import new_stemmer

# A word with whatever joins it to the next: src/gen-api.ts, don't, C++.
WORD = lazy(r"\w{1,128}(?:[-./\\'’]\w{1,128}){0,16}(?:\+\+|#)?")
PART = lazy(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_CONTRACTION = lazy(r"(?i)'(?:s|d|m|ll|re|ve)$")
_NO_LETTER = lazy(r"[\W_]")
_DIGIT_THEN_LETTER = lazy(r"[0-9][A-Za-z]")
# Scripts written without spaces, or whose vowel signs \w would cut words at.
_UNSPACED = "([\u0900-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)"
_PLAIN_LETTERS = {
    **dict.fromkeys(range(0x300, 0x370)),
    # The vowel marks of Hebrew and Arabic, which most writers leave out.
    **dict.fromkeys([*range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C4, 0x5C5, 0x5C7]),
    **dict.fromkeys([*range(0x64B, 0x660), 0x670]),
    **str.maketrans("øØłŁđĐı", "oOlLdDi"),
}
_PIECE = 1 << 18
_KEPT_RUNS = 1 << 16
# Marks that `WORD` never takes. Cut at these, and at the arrow after a line's number, code falls
# into runs that were mostly seen before.
_MARKS = b'!"$%&()*,:;<=>?@[]^`{|}~'
_BETWEEN_WORDS = bytes.maketrans(_MARKS, b" " * len(_MARKS))
_FULLY_ANALYSED = 1 << 20  # characters
_SEPARATORS = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}

_STOP_WORDS = """a about after again all also am an and any are as at be because been before being
both but by can could did do does doing done during each for from had has have having he her here
hers herself him himself his how i if in into is it its itself just me might more most my myself
no nor not of on or other our ours own shall she should so some such than that the their theirs
them themselves then there these they this those through to too until us very was we were what
when where which while who whom whose why will with would you your yours yourself"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_ALSO_FOREIGN = "a also am an as do he i in me no on so was will"
_ENGLISH = STOP_WORDS.difference(_ALSO_FOREIGN.split())
_TELLING_WORDS = 8

# What a suffix stemmer cannot join: questions say "did we buy" of "we bought".
_IRREGULAR = """ate:eat became:become began:begin bought:buy broke:break broken:break brought:bring
built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drew:draw
driven:drive drove:drive eaten:eat felt:feel flew:fly forgot:forget forgotten:forget found:find
gave:give given:give gone:go got:get grew:grow heard:hear held:hold hid:hide hidden:hide kept:keep
knew:know known:know lost:lose made:make meant:mean met:meet paid:pay ran:run rewrote:rewrite
said:say sang:sing saw:see seen:see sent:send slept:sleep sold:sell spent:spend spoke:speak
taken:take taught:teach thought:think threw:throw thrown:throw told:tell took:take went:go won:win
wore:wear written:write wrote:write"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())


def count_terms(text: str) -> Counter[int]:
    """How often each term occurs. Works piece by piece, since a tool's output can be megabytes."""
    counts: Counter[int] = Counter()
    start = 0
    while start < len(text):
        space = text.find(" ", start + _PIECE, start + 2 * _PIECE)
        end = space if space > 0 else start + 2 * _PIECE
        piece = text[start:end]
        if start >= _FULLY_ANALYSED and piece.isascii():
            counts.update(_quick_terms(piece))
        else:
            plain = piece.replace("→", " ").encode(errors="surrogatepass").translate(_BETWEEN_WORDS)
            counts.update(reduce(iadd, map(_terms_of_run, plain.split()), []))
        start = end
    return counts


class _Runs(dict[bytes, tuple[int, ...]]):
    """The terms of what stands between two spaces, remembered more cheaply than by `lru_cache`."""

    def __missing__(self, run: bytes) -> tuple[int, ...]:
        text = run.decode(errors="surrogatepass")
        if run.isalnum() and len(run) < 100:
            found = terms(text)
        else:
            found = tuple([term for word in words(text) for term in terms(word)])
        if len(self) >= _KEPT_RUNS:
            self.clear()
        if len(run) < 100:
            self[run] = found
        return found


_terms_of_run = _Runs().__getitem__


def _quick_terms(text: str) -> list[int]:
    """Each word once, for the later megabytes of a log, which is mostly numbers and ids.

    A path is found by its parts there, and a word with a digit in it only as a whole.
    """
    found = []
    for word in dict.fromkeys(text.translate(_SEPARATORS).split()):
        if word[-1].isdigit():  # too many to remember, and the stemmer changes no such word
            found.append(crc32(word.replace("_", "").lower().encode()))
        elif word.replace("_", "").isalpha():
            found += terms(word[:128])
        else:
            found += stems([word.replace("_", "").lower()])
    return found


def are_foreign(texts: Iterable[str]) -> bool:
    """Whether a third of the texts that are long enough to tell, and five or more, are not English.

    English prose is full of its commonest words. Those that other languages share are left out.
    """
    verdicts = []
    for text in texts:
        plain = [word.lower() for word in words(text) if word.isalpha()]
        if len(plain) >= _TELLING_WORDS and len(" ".join(plain)) > 0.7 * len(text):
            verdicts.append(sum(word in _ENGLISH for word in plain) < 0.05 * len(plain))
    return sum(verdicts) >= max(len(verdicts) / 3, 5)


def name_term(name: str) -> int:
    """The term that a question would call this speaker by, or 0."""
    return next(iter(count_terms(name[:100])), 0)


def words(text: str) -> list[str]:
    """Words without their accents; in an unspaced script, each character and each pair."""
    if text.isascii():
        return WORD.findall(text)
    plain = unicodedata.normalize("NFKD", text).translate(_PLAIN_LETTERS)
    plain = unicodedata.normalize("NFC", plain)
    if max(plain, default="") < "\u0900":
        return WORD.findall(plain)
    found: list[str] = []
    for position, run in enumerate(re.split(_UNSPACED, plain)):
        found += [*run, *map(str.__add__, run, run[1:])] if position % 2 else WORD.findall(run)
    return found


@lru_cache(maxsize=1 << 15)
def terms(word: str) -> tuple[int, ...]:
    """The terms of one word: none for a stop word; for an identifier, itself and then its parts."""
    forms = dict.fromkeys(_forms(word.replace("’", "'")).casefold().split())
    return tuple(dict.fromkeys([_stem(form) for form in forms if form not in STOP_WORDS]))


def stems(plain: list[str]) -> list[int]:
    """The term of each plain, lower-case word."""
    found = new_stemmer().stemWords([*map(_BASE_FORMS.get, plain, plain)])
    return [*map(crc32, map(str.encode, found))]


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> int:
    if not word[-1:].isdigit():  # the stemmer changes no such word
        word = new_stemmer().stemWord(_BASE_FORMS.get(word, word))
    return crc32(word.encode())


def _forms(word: str) -> str:
    """The spellings by which a word is found, with spaces between them."""
    if word.isdigit() or (word.isalpha() and (word.islower() or word.istitle())):
        return word
    if "'" in word:
        if word.lower().endswith("n't"):
            return ""
        word = _CONTRACTION.sub("", word)
    forms = []
    if word.endswith(("+", "#")):
        forms.append(word)
        word = word.rstrip("+#")
        if len(word) == 1:  # C++ is not C
            return forms[0]
    if word.isalnum():
        forms.append(word)
    else:
        # Joined without separators, so that get_user, getUser and get-user are one term.
        joined = word.replace("-", "").replace("_", "")
        folders = joined.replace("/", " ").replace("\\", " ")
        pieces = folders.replace(".", " ").replace("'", " ")
        forms += [
            joined.replace("'", ""),
            folders.replace("'", ""),
            pieces,
            _NO_LETTER.sub(" ", word),
        ]
    if word.isascii() and not _is_opaque(word):
        forms += [part for part in PART.findall(word) if len(part) > 1]
    return " ".join(forms)


def _is_opaque(word: str) -> bool:
    """Hashes and base64, whose changes of case and digit mark no words."""
    return len(_DIGIT_THEN_LETTER.findall(word)) > 1
