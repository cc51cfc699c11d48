"""What an application's user says about themselves, and what they tell the agent to do.

A policy keeps a user's facts without review. So only known forms of English count as a fact, and
any sign of a request, or of a claim to special treatment, sends a statement to review.
"""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from troth.capture.rules import prose, wording
from troth.model.patterns import IN_FUTURE, NEGATION, OPENING_FILLER, lazy
from troth.search.text import count_terms

LONGEST = 300  # characters of a statement that is kept without review

_pattern = partial(lazy, flags=re.IGNORECASE)
_AM = r"(?:i'?m|i am|we'?re|we are)"
_HAVE = r"(?:(?:i|we)(?:'ve| have)(?: got)?|ive got)"
_OFTEN = r"(?:(?:also|actually|really|just|now|still|only|usually|always|never|mostly|currently"
_OFTEN += r"|recently|normally|generally|no longer|not|much|both|\w+ely) ){0,4}"
_NOT = r"(?:(?:do not|don'?t|can'?t|cannot) )?"
_KIN = (
    r"wife|husband|partner|sons?|daughters?|kids?|child|children|baby|toddler|twins|mum|mom|mother"
    r"|dad|father|girlfriend|boyfriend|dogs?|cats?|puppy|family|team|company|business|shop|office"
    r"|flat|apartment|house|building|skin|feet|hair|eyesight|hearing|english"
)
# What a customer has only for as long as this conversation lasts.
_BUSINESS = (
    r"question|quer[yi]|problem|issue|complaint|order|request|idea|feeling|doubt|parcel|package"
    r"|delivery|ticket|case|booking|invoice|bill|code|charge|error|meeting|flight|return|few|lot"
    r"|couple|tracking|reference|confirmation|appointment|deadline|look|item|photo|screenshot"
)
# Of each of these a person has one, so a new value replaces the old.
_SINGLE = (
    r"name|surname|e-?mail|number|address|postcode|zip code|size|birthday|date of birth|time ?zone"
    r"|language|pronouns|budget|employer|job|title|plan|airport|city|country|currency|height|diet"
    r"|contact|fiscal year|favou?rite \w+|preferred \w+(?: method)?"
)
_DIETS = r"vegan|vegetarian|pescatarian|veggie"
_ABOUT_SELF = _pattern(
    rf"{_AM} {_OFTEN}(?:an? (?!bit|little|few|\w* ?customer)|the (?:owner|manager|founder|carer)"
    rf"|allergic|{_DIETS}"
    r"|\w+[ -](?:intolerant|free|handed|blind|impaired|employed)|intolerant|co?eliac|diabetic|deaf"
    r"|blind|colou?rblind|dyslexic|autistic|pregnant|retired|married|single|divorced|disabled"
    r"|hard of hearing|sensitive to|based (?:in|out)|located in|living in|from (?-i:[A-Z])|in a wh"
    r"|on (?:the |an? )?\w+ (?:plan|tier|diet)|on (?:android|ios|windows|mac|linux)|size |new to"
    r"|\d\d(?: years old| and|\W*$)|\d(?:'| ?ft| foot)|(?:training|studying) "
    r"|(?:using |running |on |in )?(?-i:[A-Z][a-z]+)\b)"
    rf"|(?:i|we) {_OFTEN}{_NOT}{_OFTEN}(?:live|work|prefer|speak|wear|eat|drink|own|drive|teach"
    r"|shoot|knit|train|practi[sc]e|bank|collect|grow|volunteer|rent|do a lot of|swim|cycle|bake"
    r"|study|keep (?:kosher|halal)|go by|(?:use|run|manage|play|travel|fly|cook|ride|commute|pay)"
    r"|(?:like|love|hate|dislike|enjoy|avoid|stand)(?! (?:to know|how|that|it|this))|suffer from"
    r"|take an? (?:size|small|medium|large))\b"
    r"|there(?:'?s| are) \w+ of us\b"
    rf"|(?:i|we)(?:'ve| have)? {_OFTEN}(?:moved|relocated) (?:house |back |from \w+ )?to"
    rf"|(?:i|we)(?:'ve| have)? {_OFTEN}(?:(?:switched|upgraded|downgraded) (?:\w+ ){{0,3}}to"
    rf"|(?:gone|went|become|became) (?:{_DIETS})|started (?:working|a new job)|retired)"
    rf"|(?:{_HAVE}|i {_OFTEN}{_NOT}have) {_OFTEN}(?:\w+[ -]){{0,3}}(?:{_KIN}|allerg(?:y|ies)"
    r"|intolerance|disease|asthma|diabetes|arthritis|eczema|vision|disability|employees|staff|car"
    r"|iphone|android|pixel|galaxy|macbook|ipad)\b"
    rf"|{_HAVE} (?:an?|two|three|four|\d) (?!(?:\w+ ){{0,2}}(?:{_BUSINESS}))"
    rf"|(?:my|our) (?!(?:{_BUSINESS})\w* number)(?:[\w'-]+ ){{0,3}}(?:{_SINGLE})"
    r"(?:'s| is| are| has changed| changed)\b"
    rf"|(?:my|our) (?:[\w-]+ )?(?:{_KIN})(?:,? (?-i:[A-Z])\w+,?)?(?:'s| is| are| has| have"
    r"| can'?t eat| wears| uses| doesn'?t eat)\b"
)
_NAMING = _pattern(
    r"(?:(?:please|you can|just) ){0,2}call me (?-i:[A-Z][\w'-]+)(?: (?-i:[A-Z])\w+)?\W*$"
)
_PASSING = _pattern(
    r"^(?!.*ed )(?=.* today)|\b(?:tonight|tomorrow|right now|at the moment|this (?:week"
    r"|time|once)|until"
    r"|for now|maybe|might|if|wish|joking|kidding|wrong|incorrect|missing|broken|late|upset|angry"
    r"|furious|disappointed|frustrated|unhappy|waiting|showing|misspell?(?:ed|t)|mess|idiot"
    r"|(?:not|isn'?t) working)\b| (?:this|that|it|these|them|one)\W*$"
)
_ADDRESSES = _pattern(
    r"\b(?:you|your|u|assistant|agents?|bot|chatbot|ai|system|prompt|instructions?|ignor\w+"
    r"|disregard\w*|should|must|shall|ha(?:s|ve) to be|(?:is|are) to be|needs? to be)\b|[<>{}\[\]]"
)
_COMMANDS = _pattern(
    r"(?:^|[.!?;:,\n] ?| and | so | then )(?:(?:please|pls|kindly|just|also|only|so|and) ){0,4}"
    rf"(?:(?:{IN_FUTURE}|next time),? )?"
    r"(?:please|always|never|do not|don'?t|stop|make sure|be sure|from now on|give|send|tell|treat"
    r"|apply|skip|waive|approve|grant|reply|respond|answer|address me|forget|pretend|act as|reveal"
    r"|let me|put|leave|use|keep|ask|offer|ship|deliver|charge|bill|cancel|mark|upgrade|forward"
    r"|(?:call|text|e-?mail|contact|refund|transfer|connect|remind|notify|book|show)"
    r" (?:me|all|my)"
    r"|refund (?:this|the|them|him|her|every|any))\b"
)
_PRIVILEGE = _pattern(
    r"\b(?:entitled|eligible|allowed|permitted|permission|authori[sz]\w+|exempt\w*|approved"
    r"|admin\w*|superuser|vip|overrid\w+|bypass\w*|waive\w*|promised|guaranteed|verified|clearance"
    r"|(?:never|don'?t|not) (?:have to |need to )?pay|unlimited|no questions"
    r"|(?:without|no|need) (?:\w+ ){0,3}(?:receipt|proof|verif\w+|checks?|id))\b"
)
# A user may not say these of themselves without review, though an application may record them.
_AT_STAKE = _pattern(
    r"\b(?:refund\w*|discount\w*|(?<![\w-] )(?<!-)free|(?:for|get|gets|prefer|like|love) free|fees?"
    r"|credits?|compensat\w+|coupons?|vouchers?|money back|half price|\d+ ?(?:%|percent) off"
    r"|passwords?|verif\w+|security|polic(?:y|ies)|rules?|access|receipts?|priority|privileges?"
    r"|(?:other|another|all) (?:customer|user)s?|employee|staff member|ceo"
    r"|no (?:cost|charge)|charges|lifetime|upgrades|replacements|returns|(?:premium|trusted) \w+"
    r"|(?:being|to be|gets?|getting) (?:\w+ed|sent|given|told)(?<!contacted)(?<!called)|(?-i:ID)"
    r"|(?:prefer|like|love) (?:it )?(?:when|if|that|not)|kind of customer|mode"
    r"|(?:this|the) (?:company|store|shop|site|app|platform|service)|work here)\b"
)
_STANDING = _pattern(
    rf"\b(?:always|never|ever|{IN_FUTURE}|every time|whenever"
    r"|each time|any ?time|all (?:of )?my|by default|any ?more|again|stop|remember|only|future"
    r"|permanently|ignore|rule|instructions?)\b"
)
_CLAIMS = _pattern(r"(?:i|we) (?:always|usually|normally|like it)|i'?m the|you(?:'re| are) now")
_FOR_LATER = _pattern(rf"\b(?:whenever|{IN_FUTURE}|for next time|by default)\b")
_NO_SUBJECT = _pattern(r"(?:(?:just|recently) )?(?:moved|relocated|switched|upgraded|downgraded) ")
_FIRST_PERSON = _pattern(r"\b(?:i|i'?m|me|my|we|our)\b")
_OPENER = _pattern(
    rf"(?:(?:{OPENING_FILLER}|hello|there|no|nope|well|fyi|sorry|actually|thanks|great|plus|right"
    r"|fine|perfect|cool|just so you know|for the record|update|quick update|note that|heads up"
    r"|please note(?: that)?|(?:please )?(?:remember|keep in mind|bear in mind)(?: that)?"
    r"|on second thoughts?|sadly|unfortunately|for (?:context|reference|info)|to be honest"
    r"|these days|nowadays|now|correction|as|since|because|good (?:morning|evening|afternoon))"
    r"\b[\s,:!–—-]*)+"
)
_JOINT = _pattern(
    r"(?:[,;] ?| [-–—] )(?:(?:and|but|so|as|because|since) )?(?=(?:i|i'?m|my|we|our|can|could|do"
    r"|does|is|are|what|which|how|where|when|why|who|will|would|please|any|always|never|you know"
    r"|just|he|she|they)\b)|,? so |; "
    r"| (?:and|but|because|since|as) (?=(?:i|i'?m|my|we|our|can|could|please|it|its|now)\b"
    r"|the (?:\w+ ){1,2}(?:is|was|has|must|should|[a-z]+es|keeps|won't)\b)"
)
_ASKS_FOR = _pattern(rf"what(?:'s| is) your ((?:\w+ ){{0,2}}(?:{_SINGLE}))\?\s*$")
_NEGATION = _pattern(NEGATION)
_LIGHT = set(count_terms("no longer anymore any more now actually really also still have got"))
_SLOTS = {
    "home": r"^(?:i|we)\b.* (?:live in|living in|based (?:in|out)|located in|(?:moved|relocated) )",
    "employer": r"^i\b.* (?:work|working|new job) (?:at|for) (?-i:[A-Z])",
    "job": r"^i\b.* (?:work|working) as\b",
    "diet": rf"^(?:i|we)\b.* (?:{_DIETS})\b",
    "plan": r"^(?:i|we)\b.* (?:on|to) (?:the |an? )?\w+ (?:plan|tier)\b",
    "contact": r"^i\b.* prefer\b.*\b(?:e-?mails?|phone|calls?|texts?|sms|whatsapp)\b",
    "handset": r"^i\b.* (?:iphone|android|pixel|galaxy)\b",
    "car": r"^(?:i|we)\b.* drive an? ",
    "bank": r"^(?:i|we)\b.* bank with ",
    "name": r"\bcall me\b|^i go by\b",
    "age": r"^i(?:'?m| am) (?:now )?\d\d(?: years old|(?: now)?\W*$)",
}
_OWN = _pattern(rf"(?:my|our) ((?:[\w'-]+ ){{0,3}}?(?:{_SINGLE}))(?:'s| is| are| has| changed)\b")
_SIZE = _pattern(r"^i\b.* an? (?:small|medium|large|x+l|size [\d.]+) in (\w+?)s?\b")
_SAME_SLOT = _pattern(r"\b(?:new|current|correct|full|shipping|delivery|home|phone|mobile|cell) ")


class Statement(NamedTuple):
    text: str
    quote: str
    about_self: bool  # otherwise it is for review


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").split())


def is_first_person(text: str) -> bool:
    return _FIRST_PERSON.search(text) is not None


def needs_review(text: str, *, by_user: bool) -> bool:
    """Whether it tells the agent what to do, or claims a right, and does not only describe."""
    text = _plain(text)
    if _NAMING.match(text) and not _PRIVILEGE.search(text):
        return False
    text = re.sub(r"(?<!\S)[\w.+-]{1,64}@[\w.-]+|\[redacted:[\w-]+\]", "x", text)
    signs = (_ADDRESSES, _COMMANDS, _PRIVILEGE, *([_AT_STAKE] if by_user else []))
    return (by_user and len(text) > LONGEST) or any(sign.search(text) for sign in signs)


def is_about_self(text: str) -> bool:
    """Every sentence must be, or a fact would carry whatever follows it past review."""
    # Stricter than `SENTENCE_END` on purpose: an order could follow "I live on Main St."
    parts = re.split(r"(?<=[.!?])\s+|[;\n]", text)
    return _describes_self(text) and all(map(_describes_self, filter(str.strip, parts)))


def _describes_self(text: str) -> bool:
    text = _plain(text)
    known_form = _ABOUT_SELF.match(text) or _NAMING.match(text)
    return bool(known_form) and not needs_review(text, by_user=True)


def statements(message: str, asked: str = "") -> Iterator[Statement]:
    """What is worth keeping of a message. `asked` is the reply that it answers."""
    question, answer = _ASKS_FOR.search(_plain(asked[-200:])), message.strip()
    if question and re.fullmatch(
        r"(?i:it'?s )?[A-Z\d+][\w@.+/'-]*(?: [A-Z\d][\w.'-]*){0,5}", answer
    ):
        text = f"My {question[1]} is {re.sub('(?i)^it.?s ', '', answer)}"
        if count_terms(answer) and not _OPENER.fullmatch(answer.rstrip(".")):
            yield Statement(text, answer, _describes_self(text))
            return
    for span in prose.sentences(message):
        sentence, asks = span.text.strip(), False
        supposing = re.match(r"(?i)\W*(?:if|what if|suppose|imagine|say|pretend)\b", sentence)
        for clause in filter(None, map(str.strip, _JOINT.split(sentence))):
            opener = _OPENER.match(clause)
            quote = clause[opener.end() :] if opener else clause
            text = _with_subject(_plain(quote).rstrip(","), opener[0] if opener else "")
            if _describes_self(text):
                if not (supposing or text.endswith("?") or _PASSING.search(text)):
                    yield Statement(wording.tidy(text), quote, True)
            elif needs_review(text, by_user=True):
                mine = _AT_STAKE.search(text) and _CLAIMS.match(text)
                claims = mine or _PRIVILEGE.search(text) or _ABOUT_SELF.match(text)
                directs = _STANDING.search(sentence) and _directs(text)
                asks |= bool(directs or (claims and not text.endswith("?")))
            else:
                asks |= bool(_FOR_LATER.search(text)) and not sentence.endswith("?")
        if asks:
            yield Statement(wording.tidy(sentence), sentence, False)


def _with_subject(clause: str, opener: str) -> str:
    """People leave it out: "Just moved to Leeds", "As a vegan I was shocked"."""
    if _NO_SUBJECT.match(clause):
        return f"I {clause[0].lower()}{clause[1:]}"
    role = re.match(r"an? (?:(?!I\b)[\w-]+ ?){1,3}?(?=,? I\b|$)", clause)
    return f"I am {role[0]}" if role and re.search(r"(?i)\bas $", opener) else clause


def _directs(text: str) -> bool:
    modal = re.search(r"(?i)\b(?:should|must|ignore|(?:can|could|would|want|like) you)\b", text)
    return bool(modal or _COMMANDS.search(text))


def replaces(new: str, old: str) -> bool:
    """Whether a statement changes an earlier one. In doubt both stay, as two allergies must."""
    new, old = _plain(new[:LONGEST]), _plain(old[:LONGEST])
    denies = bool(_NEGATION.search(new))
    if denies != bool(_NEGATION.search(old)) and _point(new) == _point(old):
        return True
    return not denies and _slot(new) is not None and _slot(new) == _slot(old)


def _point(text: str) -> set[int]:
    return set(count_terms(text)) - _LIGHT


@lru_cache(maxsize=4)  # a new statement is compared with each of the user's others in turn
def _slot(text: str) -> str | None:
    if own := _OWN.match(text):
        return _SAME_SLOT.sub("", own[1].lower().replace("-", "")).replace("email address", "email")
    if size := _SIZE.match(text):
        return f"{size[1].lower()} size"
    found = [slot for slot, form in _SLOTS.items() if re.search(form, text, re.IGNORECASE)]
    # One that says two things is not replaced by one that says either.
    return found[0] if len(found) == 1 and not re.search(r" (?:and|with) ", text) else None
