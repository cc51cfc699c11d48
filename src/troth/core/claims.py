"""From the subject and claim that a caller gave to a `Claim` without secrets."""

import re

from troth.model.claim import Claim, parse_claim
from troth.model.errors import Invalid
from troth.runtime.home import Home

MAX_NAME_BYTES = 1000  # of a subject, and of a claim


def read_claim(home: Home, about: str | None, claim: str | None) -> Claim:
    if about is None or claim is None:
        raise Invalid(
            "claim.incomplete",
            "A claim and its subject go together.",
            "Give both, as in --about customer:alice --claim plan=gold.",
        )
    redact = home.redact
    if re.fullmatch(r"[^\s_=:]+", claim) and not claim.isalpha():  # may be the subject's secret
        claim = redact(f"{about}={claim}").rpartition("=")[2]
    parsed = parse_claim(redact(about), redact(claim))
    if max(len(parsed.about.encode()), len(parsed.spelled.encode())) > MAX_NAME_BYTES:
        raise Invalid(
            "claim.too_long",
            f"A subject or a claim takes up to {MAX_NAME_BYTES:,} bytes.",
            "Shorten it, and put the detail in the note.",
        )
    return parsed
