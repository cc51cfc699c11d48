"""What "yes, always do that" and "that was it, remember that" agree to."""

import re

from troth.capture.rules import prose, wording
from troth.capture.rules.judging import judge
from troth.model.patterns import ASSENT, IN_FUTURE

_THAT = r"(?:that|this|it)(?: that way| like (?:that|this))?"
_FROM_NOW = rf"(?:{IN_FUTURE}|every time|each time|always)"
_STANDING = wording.pattern(
    rf"(?:(?:always|{_FROM_NOW},?(?: always)?) do {_THAT}|(?:keep doing|do) {_THAT} {_FROM_NOW}"
    rf"|make {_THAT} (?:the|a|our) (?:default|rule|habit)|(?<=yes, )always|(?<=yes )always)"
    rf"(?: {_FROM_NOW})?(?:,? please)?[.! ]*$"
)
_NOTED = wording.pattern(
    rf"(?:^|[,.!;—–-] ?|\b(?:and|so|please|yes|ok) )"
    rf"(?:(?:remember|memori[sz]e|don't forget) {_THAT}"
    rf"|keep {_THAT} in mind|(?:make a )?note (?:of )?{_THAT}(?: down)?|write {_THAT} down"
    rf"|(?:save|add) {_THAT} to (?:your )?memory)"
    rf"(?: for (?:next time|later|the future)| {_FROM_NOW})?(?:,? please)?[.! ]*$"
)
_ASSENT = wording.pattern(
    rf"(?:(?:{ASSENT}|yup|right|exactly|correct|good|nice|perfect|cool|and|so|ah"
    r"|good (?:idea|catch|call|find)|you're right|that's (?:it|right)"
    r"|(?:that|it) (?:was (?:it|the \w+)|work(?:s|ed)(?: now)?|(?:fixed|did|solved) it))\b\W*)*$"
)
_OFFER = wording.pattern(
    r"\b(?:(?:should|shall|can) i|want me to|would you like me to|i (?:can|could|will)|i'll)"
    r"(?: (?:also|always|now))* ([^?]+?)[?.]?$"
)
_DONE = wording.pattern(r"i(?:'ve| have)? (?:also )?(?:\w+ed|ran|put|kept|wrote|split|made) ")
_FINDING = wording.pattern(
    r"\b(?:because|caused?|the (?:problem|issue|fix|reason|trick)|turns out|needs?|must|requires?"
    r"|ha(?:s|ve) to|only works)\b"
)
_END_OF_REPLY = 2000
_LONGEST_ASSENT = 600


def closing_request(message: str) -> tuple[int, bool] | None:
    """Where a message's last words ask to keep something, and whether as a lasting rule."""
    if len(message) > _LONGEST_ASSENT or not any(prose.sentences(message)):
        return None
    found = _STANDING.search(message) or _NOTED.search(message)
    if not found or wording.prohibits(" ".join(message[: found.start()].split()[-1:])):
        return None
    return found.start(), found.re.pattern == _STANDING.pattern


def only_assents(text: str) -> bool:
    return _ASSENT.match(text.strip()) is not None


def agreed_to(reply: str, *, as_rule: bool) -> tuple[str, str] | None:
    """A statement and its quote: the last offer or deed for a rule, or else the main finding."""
    reply = reply[-_END_OF_REPLY:].partition("\n")[2] if len(reply) > _END_OF_REPLY else reply
    # In a person's message a colon may announce a paste. In a reply it leads to the explanation.
    said = [reply[each.start : each.end] for each in prose.sentences(reply.replace(": ", ", "))]
    plain = {quote: wording.core(re.sub(r"\*\*|__", "", quote)) for quote in said}
    for quote, text in reversed(plain.items()) if as_rule else ():
        if (offer := _OFFER.search(text)) and not wording.dangles(offer[1]):
            return f"Always {offer[1]}", quote
    for quote, text in reversed(plain.items()) if as_rule else ():
        if _DONE.match(text) and not wording.dangles(text):
            return f"Always do as an agent did here: “{text}”", quote
    findings = {
        quote: judge(text).lasting + 4 * len(set(_FINDING.findall(text)))
        for quote, text in plain.items()
        if text.count(" ") > 2 and not (wording.is_question(text) or wording.dangles(text))
    }
    # The person asked to keep it, so a finding that begins with "It" is better than none.
    findings = findings or {quote: 0 for quote, text in plain.items() if _FINDING.search(text)}
    best = max(findings, key=findings.__getitem__, default=None)
    return (wording.tidy(plain[best]), best) if best else None
