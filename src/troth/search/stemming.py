"""Snowball's English stemmer: compiled, or in Python where the compiled one has no build."""

from functools import partial
from typing import Any

# Call it for each use, since a stemmer is not safe to share between threads.
new_stemmer: Any
try:
    from Stemmer import Stemmer

    new_stemmer = partial(Stemmer, "english", 0)
except ImportError:
    from snowballstemmer.english_stemmer import EnglishStemmer

    new_stemmer = EnglishStemmer
