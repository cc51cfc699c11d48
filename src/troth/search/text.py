"""Text to index terms."""

import re

import Stemmer


def terms(text: str) -> list[str]:
    found: list[str] = Stemmer.Stemmer("english").stemWords(re.findall(r"\w+", text.lower()))
    return found
