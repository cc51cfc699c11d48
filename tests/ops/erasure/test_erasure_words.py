"""Erased words go from names and details too, and what only resembles them stays."""

import pytest

from troth import Troth, Turn
from troth.capture.phrases import GAP
from troth.ops.sessions.storing import Origin
from troth.runtime.caller import Caller, Standpoint
from troth.runtime.place import Place


def test_erased_words_do_not_come_back_in_a_crews_details(memory, holding):
    memory.erase(memory.remember("bluefinch runs nightly here").id)
    memory.set_crew("owner", {"job": "bluefinch runs nightly here"})
    assert holding("bluefinch") == []


def test_a_crews_details_are_checked_where_they_go(memory, holding):
    shop, blog = (memory.create_workarea(name).path for name in ("shop", "blog"))
    memory.erase(memory.remember("bluefinch runs nightly here", workarea=shop).id)
    elsewhere = Troth(Caller(memory.connection.home, None, Standpoint(workarea=blog)))
    elsewhere.set_crew(shop, {"job": "bluefinch runs nightly here"})
    assert holding("bluefinch") == []


def test_erased_words_go_from_speakers_branches_claims_and_declarations(memory, holding, dump):
    place = Place("shop", ("folder:/shop",), is_project=True, branch="bluefinch-for-kestrel")
    there = Troth(Caller(memory.connection.home, None, Standpoint(place=place)))
    for plan in ("gold", "silver"):
        there.remember(about="ana", claim=f"plan={plan}")
    turns = [Turn("user", "The login page is slow", name) for name in ("Bluefinch Desk", "Ana")]
    memory.add_session("s1", turns, origin=Origin(host="codex", path="/s1", branch=place.branch))
    memory.remember("She signed on Monday", about="ana", claim="partner=bluefinch")
    memory.oppose("uses_bluefinch", "uses_nothing")
    for subject in ("bluefinch", "kestrel"):
        memory.erase(about=subject)
        assert holding(subject) == []
        assert memory.verify().ok
    assert {m.branch for m in there.learnings()} == {f"{GAP}-for-{GAP}"}
    assert len(there.conflicts()) == 1
    assert [row[6] for row in dump(memory)["episodes"]] == [None, "Ana"]


def test_the_receipt_names_a_path_that_has_the_erased_words(memory):
    origin = Origin(host="codex", path="/talks/bluefinch.jsonl")
    memory.add_session("s1", [Turn("user", "The login page is slow")], origin=origin)
    assert origin.path in memory.erase(about="bluefinch").beyond_reach[0]


@pytest.mark.parametrize(
    ("erased", "other"),
    [
        ("plan=gold", "plan=gold_plus"),
        ("plan=gold", "not:plan=gold"),
        ("knows C", "knows C++"),
        ("balance=100", "balance=-100"),
    ],
)
def test_erasing_a_claim_neither_takes_nor_blocks_a_similar_one(memory, erased, other, code_of):
    gone, kept = (memory.remember(about="customer:dana", claim=c).id for c in (erased, other))
    assert memory.erase(gone).memories == [gone]
    assert memory.remember(about="customer:dana", claim=other).duplicate_of == kept
    assert code_of(memory.remember, about="customer:dana", claim=erased) == "memory.erased"


@pytest.mark.parametrize(
    ("erased", "other"),
    [("Dana writes in C", "Dana writes in C++"), ("The margin is 1", "The margin is 1.5")],
)
def test_erasing_a_statement_leaves_one_with_another_value(memory, erased, other):
    gone, _ = (memory.remember(text).id for text in (erased, other))
    assert memory.erase(gone).memories == [gone]


def test_erasing_a_subject_takes_its_joint_claims_and_no_other_subjects(memory):
    def claim(about):
        return memory.remember(about=about, claim="vip").id

    gone = [claim("customer:dana"), claim("customer:dana∧customer:li")]
    kept = [claim("customer:dana_smith"), memory.remember("Dana gets phone support").id]
    receipt = memory.erase(about="customer:dana")
    assert (receipt.memories, receipt.remaining) == (sorted(gone), sorted(kept))
    assert memory.why(kept[0]).evidence[0].quote == "customer:dana_smith — vip"
    short = claim("al∧bo")
    assert memory.erase(about="al").memories == [short]


@pytest.mark.parametrize("target", ["subject", "memory"])
def test_a_session_loses_erased_words_from_its_name_and_still_grows(memory, holding, target):
    turns = [Turn("user", "The login page is slow", "Ana")]
    memory.add_session("bluefinch-kickoff", turns)
    if target == "subject":
        memory.erase(about="bluefinch")
    else:
        memory.erase(memory.remember("Bluefinch").id)
        memory.add_session("bluefinch-review", [Turn("user", "Hello", "Bluefinch Desk")])
    assert memory.add_session("bluefinch-kickoff", [*turns, Turn("user", "And search")]).added == 1
    assert holding("bluefinch") == []
    assert memory.verify().ok


def test_a_secret_in_a_transcripts_branch_is_not_stored(memory, holding):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    origin = Origin(host="codex", path="/s1", branch=f"fix/{token}")
    memory.add_session("s1", [Turn("user", "Hello")], origin=origin)
    assert holding(token) == []
