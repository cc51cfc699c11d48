"""Claims that a text plainly makes. What is asked, supposed, hedged or over gives none."""

import re
from collections.abc import Iterator

from msgspec import Struct

from troth.capture.predicates import AUXILIARY, VERB, Said, said_by
from troth.model.claim import Claim, normalise, parse_claim, parse_subject

_LONGEST_SENTENCE = 400
_SENTENCE_END = re.compile(
    r"(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bSt)(?<!\be\.g)(?<!\bi\.e)[.!?][\"”')]?(?=\s)|\n"
)
_UNSURE = re.compile(
    r"(?i)[?\"“”]|\b(?:if|unless|whether|when|whenever|once|until|provided|assuming|suppose|"
    r"imagine|pretend|hypothetically|in case|as long as|depending|maybe|perhaps|possibly|probably|"
    r"apparently|allegedly|supposedly|reportedly|might|could|(?-i:may)|seems?|think|thinks|thought|"
    r"guess|believes?|doubts?|wish|hopes?|wonder|unsure|not sure|rumou?r|denie[sd]|false|untrue|"
    r"not true|kidding|joking|yeah right|used to|formerly|previously|sometimes|either|or not|"
    r"for example|changed (?:my|her|his|our|their) minds?|not any ?more|no longer do(?:es)?\W*$)\b"
)
_OPENER = re.compile(
    r"(?i)(?:[-*•] +)?(?:(?:hi|hello|thanks|yes|no|ok|okay|well|also|actually|honestly|fyi|btw|"
    r"note|update|by the way|for the record|personally|however|unfortunately|sorry)[,:] +|"
    r"(?:and|but|so|also|actually|now) +|(?:please )?(?:note|remember) that +)*"
)
_PRONOUN = r"(?i:I|we|she|he|they)"
_NAME = r"(?:(?:Dr|Mr|Ms|Mrs)\.? )?[^\W\da-z_][\w&-]*(?: [^\W\da-z_][\w&-]*){0,2}"
_ROLE = r"(?i:(?:the|this) (?:customer|client|user|account|company|vendor|patient|lead|team))"
_SUBJECT = re.compile(
    rf"(?:(?P<owner>(?i:my|our|her|his|their))|(?P<who>{_PRONOUN}|{_ROLE}|{_NAME})"
    r"(?P<owns>['’]s)?)(?=[ '’])"
)
_REPORT = re.compile(
    r" (?:has |just |also )?(?:said|says|mentioned|mentions|confirmed|noted|stated|wrote|explained|"
    r"told (?:me|us))(?: that)? "
)
_JOINT = re.compile(
    rf"(?:; |,? (?:and|but) |, (?:so )?(?={_PRONOUN}\b))"
    rf"(?=(?:{_PRONOUN}|my|our|her|his|their|(?:also |now |never )?(?:{AUXILIARY}|{VERB}))\b"
    rf"|{_NAME} (?:{AUXILIARY}|{VERB})\b)"
)
_COMPANY = re.compile(r"(?i).* (?:inc|corp|corporation|ltd|llc|gmbh|co|labs|group|systems)")
_NOT_A_NAME = re.compile(
    r"(?i)(?:it|this|that|these|those|there|here|the|an?|you|your|its|who|what|which|why|how|no|"
    r"not|nor|none|neither|both|all|some|many|most|few|each|every|(?:no|some|any|every)(?:one|body|"
    r"thing)|one|people|others|please|just|always|never|do|does|did|don|let|should|would|can|will|"
    r"is|are|then|today|tomorrow|yesterday|only|often|usually|rarely|really|still|definitely|my|our|"
    r"i|we|production|staging|ci|code|team)\b"
)
_FIRST_PERSON = frozenset(("i", "we", "my", "our"))
_THIRD_PERSON = frozenset(("she", "he", "they", "her", "his", "their"))
_OTHER_PERSON = re.compile(
    r"(?i)\b(?:my|our|her|his|their|an?|\w+['’]s) (?:\w+ )?(?:colleague|coworker|friend|boss|"
    r"manager|wife|husband|partner|sister|brother|mother|father|mom|mum|dad|son|daughter|"
    r"assistant|neighbou?r|competitor)s?\b"
)


class Found(Struct):
    claim: Claim
    text: str  # a sentence that stands without its context
    quote: str  # an exact span of the source


class _Cast:
    """Who the words of one text stand for."""

    def __init__(self, about: str | None, speaker: str | None) -> None:
        self.about = parse_subject(about) if about else None
        self.speaker = parse_subject(speaker) if speaker else None
        if self.speaker and ":" not in self.speaker:
            self.speaker = self.named(self.speaker)
        self.topic = self.about  # whom `she` means; None when that is unclear

    def named(self, name: str) -> str:
        key = normalise(re.sub(r"^(?:Dr|Mr|Ms|Mrs)\.? ", "", name))
        company = _COMPANY.fullmatch(name)
        for known in filter(None, (self.about, self.speaker)):
            own = known.rpartition(":")[2]
            # `Alice` is `alice_smith` or `alice@acme.com`, but `Alice Jones` is neither.
            if key in (own, re.split(r"[_.@]", own)[0]) or key.partition("_")[0] == own:
                return known
        return f"{'company' if company else 'person'}:{key}"

    def resolve(self, who: str) -> str | None:
        word = who.lower()
        if word in _FIRST_PERSON:
            return self.about or self.speaker
        if word in _THIRD_PERSON:
            return self.topic
        if re.fullmatch(_ROLE, who):
            self.topic = self.about
        elif _NOT_A_NAME.match(who) or not who[0].isupper():
            return None
        else:
            self.topic = self.named(who)
        return self.topic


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
    start = 0
    for end in [*(mark.end() for mark in _SENTENCE_END.finditer(text)), len(text)]:
        if 0 < len(sentence := text[start:end].strip()) <= _LONGEST_SENTENCE:
            yield sentence
        start = end


def _statements(sentence: str, cast: _Cast) -> Iterator[tuple[str, Said]]:
    plain = " ".join(sentence.replace("’", "'").split()).rstrip(".!")
    subject = None
    for clause in _JOINT.split(plain):
        opener = _OPENER.match(clause)
        clause = clause[opener.end() if opener else 0 :]
        possessive = False
        while lead := _SUBJECT.match(clause):
            subject = cast.resolve(lead["owner"] or lead["who"])
            possessive = bool(lead["owner"] or lead["owns"])
            clause = clause[lead.end() :]
            if not (report := _REPORT.match(clause)):
                break
            clause, subject = clause[report.end() :], None
        said = None if _UNSURE.search(plain) else said_by(clause.strip(), possessive)
        if subject and said:
            yield subject, said
        else:
            subject = None  # what follows `and` may hang on the part that was not understood
    if _OTHER_PERSON.search(plain):
        cast.topic = None


def _shown(subject: str) -> str:
    name = subject.rpartition(":")[2].replace("_", " ")
    return name.title() if name.replace(" ", "").isalpha() else subject
