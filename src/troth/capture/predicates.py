"""What a clause says of its subject, as a claim and as words in the third person."""

import re

from msgspec import Struct

from troth.capture.compare.senses import is_listed
from troth.model.patterns import lazy

AUXILIARY = r"am|is|are|has|have|do|does|will|would|don't|doesn't|won't|isn't|can't"
VERB = (
    r"(?:prefer|like|love|enjoy|hate|dislike|want|plan|intend|use|work|live|speak|own|need|"
    r"manage|report|eat|drink)s?|moved|decided"
)

_SHORT = {"won't": "will not", "can't": "can not", "cannot": "can not", "n't": " not"}
_SHORT |= {"'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'s": "is"}
_CONTRACTION = lazy(r"won't|can't|cannot|n't\b|^'(?:m|re|ve|ll|d|s)\b")
_LEAD = lazy(
    r"(?i)(?:(?:am|is|are|has|have|do|does|will|would|can|not|never|no longer|really|also|still|"
    r"now|currently|always|usually|definitely|absolutely|strongly|much|just|recently|already|"
    r"finally|actually|mostly|generally|severely) )*"
)
_NEGATION = lazy(r"(?i)\b(?:not|never|no longer)\b")
_TAIL = lazy(
    r"(?i),? (?:because|since|so|but|which|as (?:I|we|she|he|they|it))\b.*|[,;:] .*| [-–—(].*"
)
_TAKEN_BACK = lazy(r"(?i)\bbut\b.*\b(?:not|never|only|no)\b|\bdecided\b.*\b(?:last|in \d)")
_LIST_COMMA = lazy(r", and (?=\w+$)|, (?=(?:\w+, ){0,8}\w+,? and \w+$)")
_THIRD_PERSON = lazy(r"(?i)(?:\w+(?:s|ed)|will|would|can)\b")
_TAKE_LISTS = ("likes", "uses", "speaks", "is allergic to")
_AFTERTHOUGHT = lazy(
    r"(?i)(?: (?:now|any ?more|too|as well|a lot|very much|at all|these days|instead|again|soon|"
    r"please|though|today|going forward|from now on|(?:last|this|next) (?:week|month|year|quarter)"
    r"))+$"
)
_VAGUE = lazy(
    r"(?i)\b(?:it|this|that|these|those|them|him|you|your|me|us|what|how|who|where|why|no|not|"
    r"nothing|neither|nobody|none|never|something|anything|one|is|are|was|were|ago|less|least|"
    r"or|only|except|every(?:thing|one)|will|would|should|can|has|have)\b"
)
_ARTICLE = lazy(r"(?i)\b(?:an?|the|my|our|his|her|their) ")
_LONGEST_OBJECT = 8

_PLACE = r"(?-i:(?:the )?[^\W\da-z_][\w.&'-]*(?: (?:de |of )?[^\W\da-z_][\w.&'-]*){0,3})"
_CIRCUMSTANCE = r"(?: (?:in|as|with|for|on|from|and) .*)?"
_ACCOUNT_STEPS = "cancel|upgrade|downgrade|renew"
# Left to itself `will` mostly tells of a passing act, as in `I will call tomorrow`.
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


class _Form(Struct):
    helpers: str  # the auxiliaries that may come before it; `-` is none
    pattern: str
    claim: str
    verb: str  # third person


_PRESENT, _BE, _PERFECT = "- do does", "am is are", "- has have"
_FORMS = (
    _Form(f"{_PRESENT} would", r"prefers? (?P<no>not )?(?P<it>.+)", "prefers {}", "prefers"),
    _Form("would", r"(?:like|love) to (?P<act>.+)", "intends to {}", "intends to"),
    _Form(_PRESENT, r"(?:want|plan|intend)s? to (?P<act>.+)", "intends to {}", "intends to"),
    _Form(_BE, r"(?:planning|intending) to (?P<act>.+)", "intends to {}", "intends to"),
    _Form(_BE, rf"going to (?P<act>(?:{_COMMITMENTS})\b.*)", "intends to {}", "intends to"),
    _Form("will", rf"(?P<act>(?:{_COMMITMENTS})\b.*)", "intends to {}", "intends to"),
    _Form(_PERFECT, r"decided (?P<no>not )?to (?P<act>.+)", "intends to {}", "intends to"),
    _Form(_PRESENT, r"(?P<no>refuse)s? to (?P<act>.+)", "intends to {}", "intends to"),
    _Form("has have", r"(?P<no>no )?plans to (?P<act>.+)", "intends to {}", "intends to"),
    _Form(_PRESENT, r"(?:like|love|enjoy)s? (?P<it>.+)", "likes {}", "likes"),
    _Form(_PRESENT, r"(?P<no>hate|dislike|detest)s? (?!to )(?P<it>.+)", "likes {}", "likes"),
    _Form("can", r"stand (?P<it>.+)", "likes {}", "likes"),
    _Form(_PRESENT, r"wants? (?P<it>an? (?:refund|discount|demo|quote))", "wants {}", "wants"),
    _Form(_PRESENT, r"uses? (?P<it>.+)", "uses {}", "uses"),
    _Form(_BE, r"using (?P<it>.+)", "uses {}", "uses"),
    _Form(_PERFECT, r"(?P<no>stopped) using (?P<it>.+)", "uses {}", "uses"),
    _Form(
        _PRESENT, rf"works? (?:at|for) (?P<it>{_PLACE}){_CIRCUMSTANCE}", "works at={}", "works at"
    ),
    _Form(_BE, rf"(?:working|employed) (?:at|by|for) (?P<it>{_PLACE})", "works at={}", "works at"),
    _Form(_PRESENT, r"works? as (?P<it>.+?)(?: (?:at|for|in) .*)?", "role={}", "works as"),
    _Form(_PRESENT, rf"lives? in (?P<it>{_PLACE}){_CIRCUMSTANCE}", "lives in={}", "lives in"),
    _Form(_BE, rf"(?:living|based) in (?P<it>{_PLACE}){_CIRCUMSTANCE}", "lives in={}", "lives in"),
    _Form(_PRESENT, rf"reports? to (?P<it>{_PLACE})", "reports to={}", "reports to"),
    _Form(
        _PRESENT,
        rf"speaks? (?P<it>{_PLACE}(?: and {_PLACE})*)(?: fluently)?",
        "speaks {}",
        "speaks",
    ),
    _Form(_PRESENT, r"owns? (?P<it>.+)", "owns {}", "owns"),
    _Form(_PRESENT, r"manages? (?!to )(?P<it>.+)", "manages {}", "manages"),
    _Form(_PRESENT, r"eats? (?P<it>.+)", "eats {}", "eats"),
    _Form(_PRESENT, r"drinks? (?P<it>.+)", "drinks {}", "drinks"),
    _Form(_BE, r"allergic to (?P<it>.+)", "allergic to {}", "is allergic to"),
    _Form("has have", r"an? (?:severe )?(?P<it>\w+) allergy", "allergic to {}", "is allergic to"),
    _Form(_BE, r"interested in (?P<it>.+)", "interested in {}", "is interested in"),
    _Form(_BE, r"(?:an? )?(?P<it>vegan|vegetarian|married|retired)", "is {}", "is"),
    _Form(_BE, r"on (?P<it>the \w+ plan)", "plan={}", "is on"),
    _Form(
        _PERFECT,
        rf"(?:moved|relocated) (?:from {_PLACE} )?to (?P<it>{_PLACE}){_CIRCUMSTANCE}",
        "lives in={}",
        "lives in",
    ),
)


def said_by(clause: str, *, possessive: bool, singular: bool) -> list[Said]:
    """Read what follows the subject: `prefers tea`, or after a possessive, `plan is gold`."""
    clause = _CONTRACTION.sub(lambda short: _SHORT[short[0]], clause)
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
    for form in _FORMS:
        if helper in form.helpers.split() and (match := re.fullmatch(form.pattern, rest, re.I)):
            return _said(form, match.groupdict(), before)
    return []


def _said(form: _Form, parts: dict[str, str], before: str) -> list[Said]:
    thing = parts.get("it") or parts["act"]
    negations = len(_NEGATION.findall(before))
    denials = negations + bool(parts.get("no"))
    # `has not decided to` and `does not always use` deny less than the claim would.
    weakened = negations and (form.helpers == _PERFECT or re.search("always|usually|just", before))
    if denials > 1 or weakened or not _definite(thing):
        return []
    if "act" in parts and _PASSING.match(thing):
        return []
    if form.verb == "lives in" and is_listed(thing):  # `We moved to Postgres`
        return []
    items = thing.split(" and ")
    listed = form.verb in _TAKE_LISTS and all(" " not in item for item in items)
    return [_spell(form, item, bool(denials)) for item in (items if listed else [thing])]


def _spell(form: _Form, thing: str, denied: bool) -> Said:
    name = _ARTICLE.sub("", thing)
    if form.verb == "intends to" and (step := _ACCOUNT_STEP.fullmatch(name)):
        name = step[1]
    claim = form.claim.format(name.removesuffix(" plan") if form.verb == "is on" else name)
    verb = form.verb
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
    short = len(thing.split()) <= _LONGEST_OBJECT
    return (
        short
        and thing.lstrip("$€£")[:1].isalnum()
        and "=" not in thing
        and not _VAGUE.search(thing)
    )
