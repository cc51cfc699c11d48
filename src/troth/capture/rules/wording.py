"""What the wording of one sentence settles without a classifier."""

import re
from collections.abc import Callable

from troth.capture.rules.classifier import is_ordinary
from troth.capture.rules.prose import mask_quotes
from troth.model.patterns import AGAINST, FROM_NOW_ON, IN_FUTURE, OPENING_FILLER, lazy


def pattern(words: str) -> re.Pattern[str]:
    """In any case, and with or without its apostrophes."""
    return lazy(words.replace("'", "['’]?"), re.IGNORECASE)


def _has(words: str) -> Callable[[str], bool]:
    compiled = pattern(words)
    return lambda text: compiled.search(text) is not None


def _has_unquoted(words: str) -> Callable[[str], bool]:
    has = _has(words)
    return lambda text: has(mask_quotes(text))


def _opens_with(words: str) -> Callable[[str], bool]:
    return _has(f"^(?:{words})")


_REMEMBER = (
    r"(?:please )?(?:remember|keep in mind|bear in mind|don't forget|note(?= that)"
    r"|(?:always remember|never forget)(?=:| that))"
    r"(?: that| this(?=:))?(?! (?:to|me|when|how|what)\b)"
    r"|(?:a few|some|one|another)(?: more)? (?:rule|preference|convention)s?(?: to add)?(?=:)"
    r"|(?:(?:one|a|another) (?:thing|note|tip) )?for (?:future reference|the future|the record"
    r"|next time)|(?:just )?so you(?: know|'re aware| are aware)|be aware(?: that)?"
    r"|(?:add|put|note|write|save)(?: a (?:note|rule))? (?:to|in) (?:the |your )?"
    r"(?:(?:claude|agents|gemini)\.md|memory|rules)(?: file)?(?: saying)?(?: that|(?=:))"
    r"|fyi|heads[ -]up(?: that)?|for (?:context|reference)|good to know"
    r"|(?:(?:as a )?(?:quick |general |house |team |new )?(?:reminder|rule|note))(?=[:,])"
)
_OBJECTION = (
    r"(?:no+|nope|nah|wrong|not quite|(?:small )?correction|again|scratch that|my (?:bad|mistake)"
    r"|that's (?:wrong|incorrect|not right|outdated))(?= ?[,:.!;—–]| -| (?:no|we|i|it's|the|our)\b)"
    r"|actually|i (?:already )?told you(?: already| before)?(?: that)?(?! to\b)"
    r"|(?:as|like) i said(?: before)?|for the last time"
)
_FILLER = (
    rf"{OPENING_FILLER}|y|please|pls|omf?g|ffs|p\.?s"
    r"|(?:well|right|wait|thanks|great|cool|nice|good|sorry|oops|important|look|plus)(?=[,:!])"
)
_LEAD_IN = pattern(
    rf"(?:(?P<remember>{_REMEMBER})|(?P<objection>{_OBJECTION})|{_FILLER})"
    r"(?:[,:.!;—–]{1,3}\s*|\s+(?:[-—–]\s+)?)"
)
_PADDING = pattern(
    r",? (?:btw|by the way|fyi|please|pls|thanks|thx|lol|i said|ok\?|okay\?)[.!]?$"
    r"|\b(?:fucking|freaking|goddamn) "
)
_POLITE_RULE = pattern(
    r"(?:can|could|would) (?:you|we) (?:please )?(?:(not)|(?=always|never|stop \w+ing|avoid))"
    r"([^?]+)\??$"
)
_ASKING = pattern(
    r"(?:(?:can|could|would|will|should) (?:you|we)|let's|(?:we|you) (?:also )?(?:need to|should)"
    r"|do we (?:also )?need to|i(?:'d like| want| need) you to)(?: (?:also|please|now|just))* "
)
blames = _has(r"\b(?:you|u|your|you're|again|didn't (?:i|we))\b")
_CODE = lazy(r"\b[a-z]+[A-Z]\w+|\b[A-Z][a-z]+[A-Z]\w+|\w\(\)|\b[a-z]+_[a-z_]+\b|\blines? \d")
demands = _has(
    r"\b(?:should(?:n't)?|must|never|always|don't|do not|prefer|want|let's|make sure|ha(?:s|ve) to"
    r"|needs? to|stop \w+ing)\b"
)
points_back = _has(r"\b(?:for|of|about|does|do) (?:that|this|it)(?: already)?\W*$")
is_about_the_project = _has(
    r"\b(?:this|our) (?:repo|repository|project|codebase)\b|^use \S+ here\W*$"
)
gives_reason = _has(r"\b(?:because|since|so|too|otherwise|on purpose)\b")
forbids_that = _opens_with(
    r"(?:you (?:should|must) )?(?:never|don't|do not|stop|not|shouldn't)\b(?! (?:see|know|worry))"
)
is_question = _has(
    r"[?？]\W{0,3}$|^(?:(?:can|could|would|will|should|shall|do|did|are|have) (?:you|we|i)"
    r"|why|how (?:do|does|can|come|about|to)|is (?:it|there|this|that)|does)\b"
)
is_passing = _has_unquoted(
    r"\b(?:for now|right now|for the moment|(?:just )?this (?:once|time)|(?:just )?for today"
    r"|(?:for|in|on) this (?:one\b(?!-)|(?:task|pr|run|session|chat|change|ticket|commit|fix)\b)"
    r"|temporarily|i (?:allow|authori[sz]e|permit) you|(?:on|at|in) line \d)"
)
is_standing = _has_unquoted(
    rf"\b(?:{FROM_NOW_ON}|as a (?:general )?rule)\b"
    r"|^(?:always|never) (?!mind|the\b|\w+(?:[^s]s|ed|en)\b)"
    # Stressed with capitals or stars, in a sentence that is not all shouted
    r"|\b(?-i:(?:must|should|shall|we) (?:NEVER|ALWAYS)|MUST (?:NOT|NEVER|ALWAYS)(?=.*[a-z]))\b"
    r"|\b(?:must|should|shall|we) (?:[*_]{1,2}(?:never|always)[*_]|never,? ever\b)"
)
_PROHIBITION = rf"\b(?:{AGAINST}|(?:do|should|must|ca|wo|does)n't)\b"
prohibits, _opens_with_prohibition = _has(_PROHIBITION), _opens_with(_PROHIBITION)
contrasts = _has(r"[,(] ?(?:and )?not\b|^(?:you|stop|quit)\b")
_makes_believe = _opens_with(r"(?:let's )?(?:suppose|imagine|pretend|assume|say|hypothetically)\b")
_is_hearsay = _has(
    r"\b(?:colleague|co-?worker|teammate|friend|someone|article|blog|says|said|thinks|told me)\b"
)
_is_own = _has(r"\b(?:i|we|our|my|here|this (?:repo|project))\b")
is_unsure = _opens_with(
    r"(?:maybe|perhaps|suppose|imagine|hypothetically|what if|according to"
    r"|if i(?! say| ask| tell)|i (?:think|guess|bet|wonder|wish|suspect|heard|read that))\b"
)
_VAGUE_SUBJECT = pattern(
    r"^(?:(?:the only \w+ )?it|they|he|she|th(?:at|is|ese|ose)(?='s| "
    r"(?:is|are|was|were|alone|one|ones|way|should|must"
    r"|will|has|needs|runs|uses|goes|lives|means)\b))(?:'s|'re)?\b"
)
_NAMES_ITS_SUBJECT = pattern(r"^(?:it's|it is|it was|this is|it \w+ me) .*\b(?:not|that|to|when)\b")
_VAGUE_OBJECT = pattern(
    r"\b(?:(?:it|them)\b(?! when| if|'s)|(?:that|this|those|these)"
    r"(?= ?(?:$|[,.!;])| (?:one|way|again"
    r"|from|for|in|on|here|instead|anymore|like|approach|style|pattern|kind|file|function)\b))"
)
# Words that cannot be what a later "it" stands for.
_NO_REFERENT = """i we you always never ever not don t dont do does did should must will ll d ve re
m s please just really only usually from now on going forward in the future to for with of use
using used like prefer hate love want keep run put write call make done decided chose went go stop
avoid agreed dropped switched moved remember rather are is am have let implement build handle set
fix treat leave way be commit push touch edit change deploy test check add name store need"""
_continues = _has(
    r"^(?:(?:it|that|this|these|those|they|he|she)(?:'s|'re)?|otherwise|because|except|unless"
    r"|instead|the only exception|not)\b|\binstead[.!]?$|^never \S+$"
)
_JOINT = pattern(
    r"; | [-—–]{1,2} |—|, (?=\w)|: "
    rf"| (?=(?:and|but) (?:also )?(?:remember|note|keep in mind|{IN_FUTURE}|always"
    r"|never|btw|fyi)\b|btw\b)| (?:since|because) (?=we\b|our\b)"
    r"| so (?=please|can you)"
)
_NEXT_STEP = pattern(r"(?:[,;:]| [-—–+&]| and| then)(?: (?:and|then|also|please))* ")
takes_back = _opens_with(
    r"(?:(?:just )?(?:kidding|joking)|jk|(?:actually,? |wait,? )?(?:scratch that|never ?mind"
    r"|forget that|ignore that)|or not|(?:but )?(?:only |just )?for (?:now|today))\b"
)
_SUBORDINATE = pattern(
    r"^(?:if|when|whenever|unless|before|after|once|while|until|as|since|because|so that|which"
    r"|where|then|or|not|like|such as|especially|otherwise|except|even|instead|to|with|without"
    r"|(?:for|in|on|at|under|inside|within)(?! \w.* \w+ \w+ \w+ \w+ \w+))\b"
)
_FRESH_START = pattern(
    rf"(?:we|i|our|my|always|never|{IN_FUTURE}|th(?:e|is) \w+)\b"
    r"|\w+ (?:\w+ )?(?:is|are|always|never|must|lives?|runs?|uses|go(?:es)?)\b"
)
_RULES_HEADING = pattern(
    r"\b(?:rules?|conventions?|preferences?|guidelines|standards|decisions|decided|remember"
    r"|keep in mind|(?:should|to) know|about (?:me|us|th\w+ (?:repo|project))|context|background"
    rf"|(?:our|my) (?:stack|setup)|how we|{FROM_NOW_ON}|future|always|never|fyi)\b"
)
# An item under such a heading is the rest of the heading's sentence, and its negation is there.
_OPEN_HEADING = pattern(
    r"\b(?:(?:i|we) (?:\w+ )?)?(?:always|never|do not|don't|avoid|use|prefer|like|dislike|hate)"
    r"(?: use| want| like)?(?=(?: do)?(?: (?:these|the following|any of these)(?: things)?)?:$)"
)
_LIMITING_HEADING = pattern(
    r"\b(?:never|not?|don'ts?|(?:can|won|shouldn|mustn)'t|avoid|stop|banned|forbidden|old|rejected"
    r"|bad|when|(?:for|in) (?!mind|context|you|(?:the )?future|this (?:repo|project)))\b"
)


def lead_in(sentence: str) -> tuple[int, set[str]]:
    """Where the sentence proper starts, and whether it follows a `remember` or an `objection`."""
    start, signals = 0, set()
    while match := _LEAD_IN.match(sentence, start):
        start = match.end()
        signals.add(match.lastgroup or "filler")
    return start, signals


def core(sentence: str) -> str:
    """The sentence without the words that only open it, soften it or vent."""
    text = _PADDING.sub("", sentence[lead_in(sentence)[0] :])
    if polite := _POLITE_RULE.match(text):
        return f"do not{polite[2]}" if polite[1] else polite[2]
    return text


def request(text: str) -> str:
    """What is asked for, without the "can you" or "let's" that asks for it."""
    asking = _ASKING.match(text)
    asked = text[asking.end() :].rstrip("?") if asking else text
    return re.sub(r"(?i),? (?:too|as well|also|again)$", "", asked.rstrip(". "))


def can_be_a_habit(text: str) -> bool:
    is_fragment = not stands_alone(text) and "," not in text
    return is_long_enough(request(text)) and not (is_fragment or is_passing(text))


def names_in_code(text: str) -> int:
    return len(_CODE.findall(text))


def tidy(text: str) -> str:
    text = re.sub(r"\.{2,}$|\\$", "", " ".join(text.split()))
    if re.fullmatch(r"\([^()]+\)\.?", text):
        text = text.rstrip(".")[1:-1]
    # A name such as pnpm or iOS keeps its case, so only an ordinary opening word gets a capital.
    opening = re.match(r"[a-z]+(?=(?:['’]\w+)?[ ,])", text)
    return text[0].upper() + text[1:] if opening and is_ordinary(opening[0]) else text


def disowns(before: str, text: str) -> bool:
    """Whether the sentence before makes this one make-believe, or someone else's words."""
    return _makes_believe(before) or (_is_hearsay(before) and not _is_own(text))


def dangles(text: str) -> bool:
    """Whether the text leans on an "it" or a "that" which it does not itself explain."""
    plain = mask_quotes(text)
    if _VAGUE_SUBJECT.match(plain):
        return not _NAMES_ITS_SUBJECT.match(plain)
    vague = _VAGUE_OBJECT.search(plain)
    before = re.findall(r"\w+", plain[: vague.start()].lower()) if vague else None
    return before is not None and set(before) <= set(_NO_REFERENT.split())


def is_doubtful(text: str) -> bool:
    """Whether it cannot stand as a statement, whatever it is about."""
    return is_question(text) or is_passing(text) or is_unsure(text) or dangles(text)


def continues(text: str) -> bool:
    """Whether the sentence is a reason for, or an exception to, the one before it."""
    return _continues(text) and not is_question(text)


def joints(sentence: str) -> list[tuple[int, int]]:
    """The spans between clauses. A sentence with very many is an enumeration."""
    found = _JOINT.finditer(mask_quotes(sentence), lead_in(sentence)[0])
    spans = [joint.span() for joint in found]
    return spans if len(spans) < 8 else []


def steps(sentence: str) -> list[tuple[int, int]]:
    """The spans of the things that a sentence asks for in turn: "fix it, test it and push"."""
    joins = [found.span() for found in _NEXT_STEP.finditer(mask_quotes(sentence))]
    starts, ends = [0, *(end for _, end in joins)], [*(start for start, _ in joins), len(sentence)]
    spans = zip(starts, ends, strict=True)
    return [(start, end) for start, end in spans if " " in sentence[start:end]]


def stands_alone(clause: str) -> bool:
    return not _SUBORDINATE.match(clause)


def opens_statement(clause: str) -> bool:
    """Whether a later clause starts afresh, and is not the rest of the request before it."""
    return lead_in(clause)[0] > len("and ") or bool(_FRESH_START.match(core(clause)))


def is_long_enough(text: str) -> bool:
    """One word states nothing. Chinese and Japanese put no spaces between theirs."""
    return " " in text or (len(text) > 4 and max(text) >= "\u3040")


def heads_rules(heading: str) -> bool:
    return bool(_RULES_HEADING.search(heading) or _OPEN_HEADING.search(heading))


def under(heading: str, item: str) -> str:
    """An item of a list, with the part of its heading that it cannot be understood without."""
    opening = _OPEN_HEADING.search(heading)
    if _LIMITING_HEADING.search(heading[: opening.start()] if opening else heading):
        return f"{heading.strip('#: ')}: {item}"
    return f"{opening[0]} {item}" if opening and not _opens_with_prohibition(item) else item
