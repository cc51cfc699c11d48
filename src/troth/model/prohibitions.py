"""Whether a memory forbids something, and which commands or files it seems to forbid."""

import re

_NEVER = r"\b(?:never|do not|don['’]?t|must not|mustn['’]t|should not|shouldn['’]t|no one may)\b"
_FORBIDS = rf"{_NEVER}|\b(?:forbidden|prohibited|not allowed|off.limits)\b|^(?:avoid|no) "
_SIGNS = "never| not|not |n't|n’t|dont|no |forbid|prohib|limits|avoid"  # each match has one
_READING = r"(?:read|open|view|access|look|inspect|cat|print)"
_CHANGING = r"(?:edit|modify|change|touch|write|delete|remove|overwrite|update)"
_PROGRAMS = (
    "git|gh|npm|npx|pnpm|yarn|bun|pip3?|uv|poetry|conda|cargo|go|make|docker|kubectl|helm|terraform"
    "|rm|sudo|curl|wget|psql|mysql|aws|gcloud|brew|apt|python3?|node|prisma|alembic|rails"
)
# Words for a command, and its pattern. The first that fits decides.
_PHRASES = (
    (r"force[- ]?push\w*\b.*?\b(main|master)\b", r"git push --force \1"),
    (r"force[- ]?push", "git push --force"),
    (
        r"\bpush\w*\b.*?\b(?:to|on|onto) (?:the )?`?(main|master|develop|production)\b",
        r"git push \1",
    ),
    (r"--no-verify", "git --no-verify"),
    (rf"^\W*(?:(?:ever|use|run|call) )*((?:{_PROGRAMS})(?: -[\w-]+)*)(?: here| in\b|\W*$)", r"\1"),
    (r"\b(git (?:[a-z-]+)(?: -[\w-]+)*)", r"\1"),
    (r"^\W*amend\b", "git commit --amend"),
    (r"^\W*(commit|push|rebase|stash)(?: anything| changes)?(?: without| unless|\W*$)", r"git \1"),
)


def is_prohibition(text: str) -> bool:
    plain = text[:1000].lower()  # a session's start asks this of hundreds of memories
    return any(map(plain.__contains__, _SIGNS.split("|"))) and bool(re.search(_FORBIDS, plain))


def is_permission(text: str) -> bool:
    """As in "Pushing to main is fine now", and not in "It is fine only with a review"."""
    allows = r"(?i)\b(?:fine|ok|okay|allowed|permitted|feel free|(?:you|we|agents) (?:may|can))\b"
    limits = r"(?i)\b(?:not|no|nobody|only|if|when|unless|after|except|but)\b|n['’]t"
    return bool(re.search(allows, text[:1000])) and not re.search(f"{limits}|{_NEVER}", text[:1000])


def forbids_reading(text: str) -> bool:
    """As in "never read or edit .env", and not in "never edit it; read the schema"."""
    return bool(re.search(rf"(?i){_NEVER} (?:\w+,? (?:or )?){{0,2}}{_READING}\b", text[:1000]))


def forbidden(text: str) -> tuple[list[str], list[str]]:
    """Paths and command patterns to offer a person, who decides. Both may be empty."""
    from troth.model.paths import named_in  # here, since a session's start imports this module

    found = re.search(
        rf"(?i){_NEVER}(.*?)(?:[;,!]|\.(?:\s|$)| - | — | instead| but |$)", text[:1000]
    )
    clause = found[1] if found else ""
    if re.match(rf"(?i)\W*(?:\w+ )?(?:{_CHANGING}|{_READING})\b", clause):
        return [path.removeprefix("**/") for path in named_in(clause)], []
    spans = re.findall(r"`([^`]+)`", clause)
    if quoted := [span for span in spans if re.match(rf"(?:{_PROGRAMS}|\./\S+)(?: |$)", span)]:
        return [], quoted
    for words, pattern in _PHRASES:
        if said := re.search(words, clause, re.IGNORECASE):
            # People shout their rules, but only a short flag such as `-D` needs its capital.
            parts = said.expand(pattern).split()
            return [], [" ".join(x if re.match(r"-\w", x) else x.lower() for x in parts)]
    return [], []
