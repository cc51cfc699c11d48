from hypothesis import given
from hypothesis import strategies as st

from troth.capture.compare import _is_close, point, sieve

WORDS = [f"{letter}ord" for letter in "bcdfghjklmnpqrstvw"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join)


@given(texts, st.lists(texts, min_size=1, max_size=4))
def test_the_sieve_passes_exactly_what_is_close_to_one_of_the_others(new, others):
    assert sieve(others)(new) == any(_is_close(point(new), point(other)) for other in others)
