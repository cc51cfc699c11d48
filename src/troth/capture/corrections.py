"""Whether a prompt likely corrects how the agent works. Hooks use it, so it needs only `re`.

Rules can propose what a person states. What "why are you still using that?" implies is known best
by the agent that it is said to.
"""

import re

from troth.model.patterns import FROM_NOW_ON

_LONGEST = 600  # characters. A longer prompt is mostly a task, or pasted.
_NOT_TYPED = r"(?s)```.*?(?:```|\Z)|`[^`]*`|\"[^\"]*\"|“[^”]*”|(?m:^[>$].*?$)"
_CORRECTS = (
    r"\bwhy (?:are|did|do|have|would)(?:n'?t)? you\b"
    r"|\bwhy (?:are|do) we (?:still|again)\b"
    r"|\bi (?:(?:already|just) (?:told|said|asked)|told you|keep (?:telling|saying|asking))\b"
    r"|\bhow many times (?:do|have|must) i\b"
    r"|\byou (?:keep \w+ing|always|never|forgot|should(?:n'?t| not| never| have| always))\b"
    r"|\b(?:didn'?t|haven'?t) (?:i|we) (?:say|tell|agree)\b"
    r"|(?:^|[.!,] )(?:please )?(?:stop \w+ing|don'?t|do not) (?!worry|know|see|think)"
    r"|\bwe (?:always|never|don'?t (?:want|use|do))\b"
    r"|\b(?:don'?t|do not|never) (?:ever\b|do (?:that|this) again\b)"
    rf"|\b(?:{FROM_NOW_ON})\b"
)


def likely_corrects(prompt: str) -> bool:
    """`prompt` is what the person typed, without what the host added."""
    if len(prompt) > _LONGEST:
        return False
    typed = re.sub(_NOT_TYPED, " ", prompt).lower().replace("’", "'").strip()
    return re.search(_CORRECTS, typed) is not None
