"""Restoring a memory whose place a merged one has taken."""

import pytest

OLD, NEW = "Deploys go out on Tuesdays", "Deploys go out on Thursdays"
OTHER = "Announce each deploy in the team channel"


def in_force(memory):
    return sorted(each.text for each in memory.learnings())


@pytest.fixture
def ids(memory):
    old = memory.remember(OLD).id
    new, other = memory.remember(NEW, supersedes=[old]).id, memory.remember(OTHER).id
    twin = memory.remember("We release every Thursday").id
    memory.remember(f"{NEW}, announced in the team channel", supersedes=[new, other, twin])
    return {OLD: old, OTHER: other}


def test_the_merged_memory_gives_way_and_its_other_parts_return(memory, ids):
    restored = memory.restore(ids[OLD])
    assert (restored.state, restored.conflicts) == ("approved", [])
    assert in_force(memory) == [OTHER, OLD]
    assert not memory.conflicts()


def test_restoring_one_part_loses_none_of_the_others(memory, ids):
    memory.restore(ids[OTHER])
    assert in_force(memory) == [OTHER, NEW, "We release every Thursday"]
