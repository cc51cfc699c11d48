import unicodedata

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from troth.model.claim import belief, normalise, opposed, parse_claim
from troth.model.errors import Invalid

TRICKY = st.text("aB1 _-:=<!+#ßİǰéकाम\u0301\u00a8\u00a0", max_size=10)
WORDS = st.lists(st.text("abcéñöж", min_size=1, max_size=5), min_size=1, max_size=4)
SPELLINGS = [no + what for no in ("", "not:") for what in ("vip", "tea", "plan=gold", "plan=free")]


def claim(spelled):
    return parse_claim("customer:alice", spelled)


CLAIMS = st.sampled_from(SPELLINGS).map(claim)


@given(TRICKY | st.text())
@example("a : : b")
def test_normalising_twice_changes_nothing(name):
    assert normalise(normalise(name)) == normalise(name)


@given(WORDS, st.sampled_from([" ", "  ", "\t", "-", "\u00a0"]), st.sampled_from(["NFC", "NFD"]))
def test_case_spacing_and_unicode_form_are_forgiven(words, gap, form):
    typed = unicodedata.normalize(form, f" {gap.join(words).upper()}\n")
    assert normalise(typed) == "_".join(words)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("knows C++", "knows C#"),
        ("knows C++", "knows C"),
        ("balance=-100", "balance=100"),
        ("balance -100", "balance 100"),
        ("age>18", "age<18"),
        ("age>=18", "age<=18"),
        ("काम", "कीमा"),
        ("version=1.10", "version=11.0"),
        ("limit=10²", "limit=102"),
    ],
)
def test_different_claims_are_never_merged(one, other):
    assert claim(one) != claim(other)


@given(TRICKY)
def test_a_claim_reads_back_from_its_own_spelling(text):
    try:
        parsed = claim(text)
    except Invalid:
        assume(False)
    assert claim(parsed.spelled) == parsed


def test_subjects_are_normalised_too():
    assert parse_claim(" Customer: ALICE ", "NOT: Likes Tea") == claim("not:likes_tea")


def test_two_negations_cancel():
    assert claim("not:not:vip") == claim("vip")


@pytest.mark.parametrize("spelled", ["", "  ", "not:", "plan=", "=gold"])
def test_an_empty_claim_is_refused(spelled):
    with pytest.raises(Invalid, match="needs a token"):
        claim(spelled)


@pytest.mark.parametrize(
    ("standing", "asked", "state"),
    [
        ([], "vip", "UNKNOWN"),
        (["vip"], "vip", "BELIEVED_TRUE"),
        (["not:vip"], "vip", "BELIEVED_FALSE"),
        (["vip", "not:vip"], "vip", "CONTRADICTED"),
        (["plan=gold"], "plan=free", "BELIEVED_FALSE"),
        (["plan=gold", "plan=free"], "plan=gold", "CONTRADICTED"),
        (["not:plan=gold"], "plan=free", "UNKNOWN"),
        (["age>=18"], "age>=21", "UNKNOWN"),
    ],
)
def test_the_state_follows_from_the_standing_claims(standing, asked, state):
    assert belief(claim(asked), map(claim, standing)) == state


def test_a_declared_opposition_makes_the_other_side_false():
    declared = [frozenset(("vip", "banned"))]
    assert belief(claim("vip"), [claim("banned")], declared) == "BELIEVED_FALSE"
    assert belief(claim("vip"), [claim("banned"), claim("vip")], declared) == "CONTRADICTED"


@given(CLAIMS, CLAIMS)
def test_opposition_is_mutual(a, b):
    assert opposed(a, b) == opposed(b, a)
    assert not opposed(a, a)


@given(CLAIMS, st.lists(CLAIMS))
def test_asking_the_opposite_swaps_true_and_false(asked, standing):
    swap = {"BELIEVED_TRUE": "BELIEVED_FALSE", "BELIEVED_FALSE": "BELIEVED_TRUE"}
    state = belief(asked, standing)
    assert belief(claim(f"not:{asked.spelled}"), standing) == swap.get(state, state)


@given(CLAIMS, st.lists(CLAIMS))
def test_order_and_repetition_do_not_change_a_belief(asked, standing):
    assert belief(asked, standing[::-1] * 2) == belief(asked, standing)
