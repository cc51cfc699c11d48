"""What a clause says of its subject, as a claim and as words in the third person."""

import re

from msgspec import Struct

from troth.capture.compare.senses import is_listed
from troth.capture.compare.wording import SPELLED_OUT
from troth.model.patterns import FROM_NOW_ON, NEGATION, lazy

AUXILIARY = r"am|is|are|has|have|do|does|will|would|don't|doesn't|won't|isn't|can't"
VERB = (
    r"(?:prefer|like|love|enjoy|hate|dislike|want|plan|intend|use|work|live|speak|own|need|"
    r"manage|report|eat|drink)s?|moved|decided"
)

_SHORT = SPELLED_OUT | {"'d": " would", "'s": " is"}
_CONTRACTION = lazy(r"won't|can't|cannot|n't\b|^'(?:m|re|ve|ll|d|s)\b")
_LEAD = lazy(
    r"(?i)(?:(?:am|is|are|has|have|do|does|will|would|can|not|never|no longer|really|also|still|"
    r"now|currently|always|usually|definitely|absolutely|strongly|much|just|recently|already|"
    r"finally|actually|mostly|generally|severely) )*"
)
_NEGATION = lazy(NEGATION, re.IGNORECASE)
_TAIL = lazy(
    r"(?i),? (?:because|since|so|but|which|as (?:I|we|she|he|they|it))\b.*|[,;:] .*| [-–—(].*"
)
_TAKEN_BACK = lazy(r"(?i)\bbut\b.*\b(?:not|never|only|no)\b|\bdecided\b.*\b(?:last|in \d)")
_LIST_COMMA = lazy(r", and (?=\w+$)|, (?=(?:\w+, ){0,8}\w+,? and \w+$)")
_THIRD_PERSON = lazy(r"(?i)(?:\w+(?:s|ed)|will|would|can)\b")
_TAKE_LISTS = ("likes", "uses", "speaks", "is allergic to")
_AFTERTHOUGHT = lazy(
    r"(?i)(?: (?:now|any ?more|too|as well|a lot|very much|at all|these days|instead|again|soon|"
    rf"please|though|today|{FROM_NOW_ON}|(?:last|this|next) (?:week|month|year|quarter)))+$"
)
_VAGUE = lazy(
    r"(?i)\b(?:it|this|that|these|those|them|him|you|your|me|us|what|how|who|where|why|no|not|"
    r"nothing|neither|nobody|none|never|something|anything|one|is|are|was|were|ago|less|least|"
    r"or|only|except|every(?:thing|one)|will|would|should|can|has|have)\b"
)
_ARTICLE = lazy(r"(?i)\b(?:an?|the|my|our|his|her|their) ")
_LONGEST_OBJECT = 8

_PLACE = r"(?-i:(?:the )?[^\W\da-z_][\w.&'-]*(?: (?:de |of )?[^\W\da-z_][\w.&'-]*){0,3})"
_WHERE = rf"(?P<it>{_PLACE})(?: (?:in|as|with|for|on|from|and) .*)?"
_ACCOUNT_STEPS = "cancel|upgrade|downgrade|renew"
# With any other verb, `will` mostly tells of a passing act, as in `I will call tomorrow`.
_COMMITMENTS = rf"{_ACCOUNT_STEPS}|switch|migrate|buy|sign|leave|adopt|subscribe"
_ACCOUNT_STEP = lazy(
    rf"(?i)({_ACCOUNT_STEPS})(?: (?:subscription|plan|account|contract|membership|service))?"
    r"(?: (?:to|from|for|at|in|by|before|after) .+| immediately| right away)?"
)
_PASSING = lazy(r"(?i)(?:know|ask|say|see|check|thank|tell|understand|hear|make sure|be)\b")
_ATTRIBUTE = lazy(
    r"(?i)(?:current |new )?(?P<name>plan|tier|name|role|title|job title|email(?: address)?|"
    r"phone number|time ?zone|birthday|age|budget|manager|employer|address|city|country|region|"
    r"language|editor|status|team|(?:favou?rite|preferred|default|primary|account|billing|renewal|"
    r"subscription|payment) \w+(?: \w+)?) is (?P<no>not |no longer )?(?:now |currently |still )?"
    r"(?P<it>.+)"
)
_NO_VALUE = lazy(
    r"(?i)(?:to|too|very|so|in|on|at|being|going|broken|wrong|great|good|bad|fine|full|down|simple|tight|expensive|unknown|unclear|\w{3,}ing)\b"
)


class Said(Struct):
    claim: str
    words: str  # what follows the subject's name


_PRESENT, _BE, _PERFECT = "- do does", "am is are", "- has have"
# A verb in the third person, the auxiliaries that may come first (`-` is none), and a wording.
_FORMS = (
    ("prefers", f"{_PRESENT} would", r"prefers? (?P<no>not )?(?P<it>.+)"),
    ("intends to", "would", r"(?:like|love) to (?P<it>.+)"),
    ("intends to", _PRESENT, r"(?:want|plan|intend|(?P<no>refuse))s? to (?P<it>.+)"),
    ("intends to", _BE, r"(?:planning|intending) to (?P<it>.+)"),
    ("intends to", _BE, rf"going to (?P<it>(?:{_COMMITMENTS})\b.*)"),
    ("intends to", "will", rf"(?P<it>(?:{_COMMITMENTS})\b.*)"),
    ("intends to", _PERFECT, r"decided (?P<no>not )?to (?P<it>.+)"),
    ("intends to", "has have", r"(?P<no>no )?plans to (?P<it>.+)"),
    ("likes", _PRESENT, r"(?:like|love|enjoy)s? (?P<it>.+)"),
    ("likes", _PRESENT, r"(?P<no>hate|dislike|detest)s? (?!to )(?P<it>.+)"),
    ("likes", "can", r"stand (?P<it>.+)"),
    ("wants", _PRESENT, r"wants? (?P<it>an? (?:refund|discount|demo|quote))"),
    ("uses", _PRESENT, r"uses? (?P<it>.+)"),
    ("uses", _BE, r"using (?P<it>.+)"),
    ("uses", _PERFECT, r"(?P<no>stopped) using (?P<it>.+)"),
    ("works at", _PRESENT, rf"works? (?:at|for) {_WHERE}"),
    ("works at", _BE, rf"(?:working|employed) (?:at|by|for) (?P<it>{_PLACE})"),
    ("works as", _PRESENT, r"works? as (?P<it>.+?)(?: (?:at|for|in) .*)?"),
    ("lives in", _PRESENT, rf"lives? in {_WHERE}"),
    ("lives in", _BE, rf"(?:living|based) in {_WHERE}"),
    ("lives in", _PERFECT, rf"(?:moved|relocated) (?:from {_PLACE} )?to {_WHERE}"),
    ("reports to", _PRESENT, rf"reports? to (?P<it>{_PLACE})"),
    ("speaks", _PRESENT, rf"speaks? (?P<it>{_PLACE}(?: and {_PLACE})*)(?: fluently)?"),
    ("owns", _PRESENT, r"owns? (?P<it>.+)"),
    ("manages", _PRESENT, r"manages? (?!to )(?P<it>.+)"),
    ("eats", _PRESENT, r"eats? (?P<it>.+)"),
    ("drinks", _PRESENT, r"drinks? (?P<it>.+)"),
    ("is allergic to", _BE, r"allergic to (?P<it>.+)"),
    ("is allergic to", "has have", r"an? (?:severe )?(?P<it>\w+) allergy"),
    ("is interested in", _BE, r"interested in (?P<it>.+)"),
    ("is", _BE, r"(?:an? )?(?P<it>vegan|vegetarian|married|retired)"),
    ("is on", _BE, r"on (?P<it>the \w+ plan)"),
)
# These verbs have one value at a time, so their claim is a token with a value.
_TOKENS = {"works as": "role", "is on": "plan"}
_TOKENS |= {verb: verb for verb in ("works at", "lives in", "reports to")}


def said_by(clause: str, *, possessive: bool, singular: bool) -> list[Said]:
    """Read what follows the subject: `prefers tea`, or after a possessive, `plan is gold`."""
    clause = _CONTRACTION.sub(lambda short: _SHORT[short[0]], clause).lstrip()
    if _TAKEN_BACK.search(clause):
        return []
    clause = _AFTERTHOUGHT.sub("", _TAIL.sub("", _LIST_COMMA.sub(" and ", clause)))
    if possessive:
        return _attribute(clause)
    lead = _LEAD.match(clause)
    before = lead[0].lower() if lead else ""
    rest = clause[len(before) :]
    helper = next((word for word in before.split() if re.fullmatch(f"{AUXILIARY}|can", word)), "-")
    if singular and not _THIRD_PERSON.match(rest if helper == "-" else helper):
        return []  # `Customers prefer` is not about someone called Customers
    for verb, helpers, pattern in _FORMS:
        if helper in helpers.split() and (match := re.fullmatch(pattern, rest, re.I)):
            negations = len(_NEGATION.findall(before))
            denials = negations + bool(match.groupdict().get("no"))
            # `has not decided to` and `does not always use` deny less than the claim would.
            weak = negations and (helpers == _PERFECT or re.search("always|usually|just", before))
            things = [] if denials > 1 or weak else _things(verb, match["it"])
            return [_spell(verb, thing, bool(denials)) for thing in things]
    return []


def _things(verb: str, thing: str) -> list[str]:
    """The verb's object, or each item of it if it is a list. None if it makes no lasting claim."""
    if not _definite(thing) or (verb == "intends to" and _PASSING.match(thing)):
        return []
    if verb == "lives in" and is_listed(thing):  # `We moved to Postgres`
        return []
    items = thing.split(" and ")
    return items if verb in _TAKE_LISTS and all(" " not in item for item in items) else [thing]


def _spell(verb: str, thing: str, denied: bool) -> Said:
    name = _ARTICLE.sub("", thing)
    if verb == "intends to" and (step := _ACCOUNT_STEP.fullmatch(name)):
        name = step[1]
    elif verb == "is on":
        name = name.removesuffix(" plan")
    claim = f"{_TOKENS[verb]}={name}" if verb in _TOKENS else f"{verb.removeprefix('is ')} {name}"
    if denied:
        head, space, rest = verb.partition(" ")
        verb = f"{'is not' if head == 'is' else f'does not {head[:-1]}'}{space}{rest}"
    words = re.sub(r"\b(?:my|our)\b", "their", thing)
    return Said(f"not:{claim}" if denied else claim, f" {verb} {words}")


def _attribute(clause: str) -> list[Said]:
    match = _ATTRIBUTE.fullmatch(clause)
    if not match or not _definite(match["it"]) or _NO_VALUE.match(match["it"]):
        return []
    claim = f"{match['name']}={_ARTICLE.sub('', match['it'])}"
    if match["no"]:
        return [Said(f"not:{claim}", f"'s {match['name']} is not {match['it']}")]
    return [Said(claim, f"'s {match['name']} is {match['it']}")]


def _definite(thing: str) -> bool:
    if len(thing.split()) > _LONGEST_OBJECT or "=" in thing or _VAGUE.search(thing):
        return False
    return thing.lstrip("$€£")[:1].isalnum()
