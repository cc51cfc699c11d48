"""A memory and its copy in `universe` are shown once."""

import pytest

from troth import read_memory_summary


@pytest.fixture
def promoted(memory, member):
    alice, bob = member("alice"), member("bob")
    for name in ("alice", "bob"):
        memory.grant(name, "universe", only=True)
    original = alice.remember("Install packages with pnpm").id
    bob.approve(copy := alice.promote(original).id)
    return alice, bob, original, copy


def test_its_own_workarea_is_shown_the_original(promoted, tmp_path):
    alice, _, original, copy = promoted
    other = alice.remember("The docs site has a pnpm cache that is pruned weekly").id
    found = alice.search("install packages pnpm", mode="keyword", limit=2)
    assert [hit.id for hit in found] == [original, other]
    for text in (
        alice.handoff().text,
        alice.opening_context().context.text,
        alice.prompt_context("install packages with pnpm").text,
        read_memory_summary(alice.render(tmp_path / "folder", workarea="alice").root),
    ):
        assert original in text and copy not in text and "left out" not in text


def test_the_copy_shows_wherever_the_original_does_not(promoted):
    alice, bob, original, copy = promoted
    assert [hit.id for hit in bob.search("pnpm", mode="keyword")] == [copy]
    alice.retire(original)
    assert alice.opening_context().context.ids == [copy]
