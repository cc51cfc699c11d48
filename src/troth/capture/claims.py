"""Claims that a text plainly makes. What is asked, supposed, hedged or over gives none."""

import re
from collections.abc import Iterator

from msgspec import Struct

from troth.capture.compare.lexicon import RELATIONS
from troth.capture.compare.senses import is_listed
from troth.capture.predicates import AUXILIARY, VERB, Said, said_by
from troth.model.claim import Claim, normalise, parse_claim, parse_subject
from troth.model.patterns import OPENING_FILLER, SENTENCE_END, lazy, sentence_spans

_LONGEST_SENTENCE = 400
_SENTENCE_END = lazy(rf"{SENTENCE_END}|(?<![,\r])\r?\n(?![a-z])")  # a wrapped line goes on
_UNSURE = lazy(
    r"(?i)[?\"“”]|\b(?:if|unless|whether|when|whenever|once|until|provided|assuming|suppose|"
    r"imagine|pretend|hypothetically|in case|as long as|depending|maybe|perhaps|possibly|probably|"
    r"apparently|allegedly|supposedly|reportedly|might|could|(?-i:may)|seems?|think|thinks|thought|"
    r"guess|believes?|doubts?|wish|hopes?|wonder|unsure|not sure|rumou?r|denie[sd]|false|untrue|"
    r"not true|kidding|joking|yeah right|used to|formerly|previously|sometimes|either|or not|"
    r"for example|changed (?:my|her|his|our|their) minds?|not any ?more|no longer do(?:es)?\W*$)\b"
)
_OPENER = lazy(
    rf"(?i)(?:[-*•] +)?(?:(?:{OPENING_FILLER}|hello|thanks|no|well|actually|fyi|"
    r"note|update|for the record|personally|however|unfortunately|sorry)[,:] +|"
    r"(?:in|on|during) (?:the|our|today's) (?:call|meeting|email|chat),? +|"
    r"(?:and|but|so|also|actually|now|today|yesterday),? +|(?:please )?(?:note|remember) that +)*"
)
_PRONOUN = r"(?i:I|we|she|he|they)"
_NAME = r"(?:(?:Dr|Mr|Ms|Mrs)\.? )?[^\W\da-z_][\w&-]*(?: [^\W\da-z_][\w&-]*){0,2}"
_ROLE = r"(?i:(?:the |this )?(?:customer|client|user|patient|vendor)|the (?:account|company))"
_SUBJECT = lazy(
    rf"(?:(?P<owner>(?i:my|our|her|his|their))|(?P<pronoun>{_PRONOUN})|"
    rf"(?P<who>{_ROLE}|{_NAME})(?P<owns>'s)?)(?=[ '])"
)
_REPORT = lazy(
    r" (?:has |just |also )?(?:said|says|mentioned|mentions|confirmed|noted|stated|wrote|explained|"
    r"told (?:me|us))(?: that)? "
)
_JOINT = lazy(
    rf"(?:; |,? (?:and|but) |, (?:so )?(?={_PRONOUN}\b))"
    rf"(?=(?:{_PRONOUN}|my|our|her|his|their|(?:also |now |never )?(?:{AUXILIARY}|{VERB}))\b"
    rf"|{_NAME} (?:{AUXILIARY}|{VERB})\b)"
)
_COMPANY = lazy(r"(?i).* (?:inc|corp|corporation|ltd|llc|gmbh|co|labs|group|systems)")
_NOT_A_NAME = lazy(
    r"(?i)(?:what|why|how|nor|many|most|few|somebody|everybody|anybody|something|people|others|"
    r"today|tomorrow|yesterday|often|rarely|definitely|\w{4,}(?:ing|tion|ment))\b"
)
_FINITE_VERB = lazy(r"'s | \w+(?:s|ed)\b| (?:will|came|left|rang|wrote|said)\b")
_GOVERNS_WHAT_FOLLOWS = lazy(r"(?i)\b(?:that|not|no\w*|never|said|says|claim\w*|heard)\b|n't")
_ALSO_NAMES = frozenset(("April", "Bill", "Jasmine", "June", "Max", "Travis", "Will"))
_ROLES = frozenset(("user", "customer", "client", "human", "me"))
_FIRST_PERSON = frozenset(("i", "we", "my", "our"))
_MENTION = lazy(rf"\b(?:to|with|from|[Mm]et|[Aa]sked|[Cc]alled|told|saw) ({_NAME})")
_OTHERS = "|".join([*RELATIONS.split(), "boss", "manager", "assistant", "competitor"])
_OTHER_PERSON = lazy(rf"(?i)\b(?:my|our|her|his|their|an?|\w+['’]s) (?:\w+ )?(?:{_OTHERS})s?\b")


class Found(Struct):
    claim: Claim
    text: str  # a sentence that stands without its context
    quote: str  # an exact span of the source


class _Cast:
    """Who the words of one text stand for."""

    def __init__(self, about: str | None, speaker: str | None) -> None:
        self.about = parse_subject(about) if about else None
        self.speaker = parse_subject(speaker) if speaker else self.about
        if speaker and self.speaker:
            if self.about and (self.speaker in _ROLES or _same_party(self.speaker, self.about)):
                self.speaker = self.about
            elif ":" not in self.speaker:
                self.speaker = _new_subject(speaker.strip())
        self.topic = self.about  # whom `she` means; None when that is unclear

    def pronoun(self, word: str) -> str | None:
        return self.speaker if word.lower() in _FIRST_PERSON else self.topic

    def named(self, who: str) -> str | None:
        if re.fullmatch(_ROLE, who):
            return self.about
        name = re.sub(r"^(?:Dr|Mr|Ms|Mrs)\.? ", "", who)
        for known in (self.about, self.speaker):
            if known and _same_party(normalise(name), known):
                return known
        first, _, others = name.partition(" ")
        listed = is_listed(first) and first not in _ALSO_NAMES
        common = listed or _NOT_A_NAME.match(first) or (first.isupper() and not others)
        return _new_subject(name) if first[0].isupper() and (name != who or not common) else None


def _same_party(name: str, subject: str) -> bool:
    """`alice` is `alice_smith` and `alice@acme.com`, which also speaks for `acme`."""
    one, other = (re.split(r"[_.@]", key.rpartition(":")[2]) for key in (name, subject))
    size = min(len(one), len(other))
    return one[:size] == other[:size] or name.partition("@")[2].split(".")[:1] == other


def _new_subject(name: str) -> str:
    return f"{'company' if _COMPANY.fullmatch(name) else 'person'}:{normalise(name)}"


def claims_in(text: str, *, about: str | None = None, speaker: str | None = None) -> list[Found]:
    """Each claim once, in the order of the text."""
    cast = _Cast(about, speaker)
    found: dict[Claim, Found] = {}
    for quote in _sentences(text):
        for subject, said in _statements(quote, cast):
            claim = parse_claim(subject, said.claim)
            found.setdefault(claim, Found(claim, f"{_shown(subject)}{said.words}.", quote))
    return list(found.values())


def _sentences(text: str) -> Iterator[str]:
    quoting = False
    for start, end in sentence_spans(text, _SENTENCE_END):
        sentence = text[start:end]
        if len(sentence) <= _LONGEST_SENTENCE and not quoting:
            yield sentence
        quoting ^= sum(map(sentence.count, ('"', "“", "”", "```"))) % 2 == 1


def _statements(sentence: str, cast: _Cast) -> Iterator[tuple[str, Said]]:
    plain = " ".join(sentence.replace("’", "'").split()).rstrip(".!")
    sure = not _UNSURE.search(plain)
    subject, understood = None, False
    for clause in _JOINT.split(plain):
        opener = _OPENER.match(clause)
        rest = clause[opener.end() if opener else 0 :]
        possessive = singular = False
        while lead := _SUBJECT.match(rest):
            rest = rest[lead.end() :]
            possessive, singular = bool(lead["owner"] or lead["owns"]), bool(lead["who"])
            if singular:
                subject = cast.named(lead["who"])
                if subject and _FINITE_VERB.match((lead["owns"] or "") + rest):
                    cast.topic = subject
            else:
                subject = cast.pronoun(lead["owner"] or lead["pronoun"])
            if not (report := _REPORT.match(rest)):
                break
            rest, subject = rest[report.end() :], None
        claims = said_by(rest.strip(), possessive=possessive, singular=singular) if sure else []
        if subject and claims:
            understood = True
            yield from ((subject, said) for said in claims)
        else:
            subject = None
            sure = sure and not _GOVERNS_WHAT_FOLLOWS.search(clause)
    # With two people in view, a later `she` could be either.
    strangers = [] if understood else [cast.named(name) for name in _MENTION.findall(plain)]
    in_view = {cast.topic, cast.about, *strangers} - {None}
    if len(in_view) > 1 or _OTHER_PERSON.search(plain):
        cast.topic = None


def _shown(subject: str) -> str:
    name = subject.rpartition(":")[2].replace("_", " ")
    return name.title() if name.replace(" ", "").isalpha() else subject
