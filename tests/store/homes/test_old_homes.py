import shutil
from typing import get_args

import pytest
from store.homes import sample

from troth import Turn
from troth.model import events

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize("released", ["v1", "v2"])
def test_a_home_of_each_released_format_opens_verifies_and_answers(home, open_troth, released):
    shutil.copytree(sample.V1.with_name(released), home)
    memory = open_troth()
    assert memory.verify().fault is None
    assert memory.search("deploys", mode="keyword")[0].text == "Deploys go out on Tuesdays"
    assert memory.search_sessions("install", mode="keyword")[0].session == "monday"
    assert memory.believes(about="customer:alice", claim="plan=gold").state == "CONTRADICTED"
    memory.add_session("later", [Turn("user", "We always call the project bluefinch")])
    assert memory.search_sessions("bluefinch", mode="keyword") == []
    assert memory.remember("It still takes writes").state == "approved" and memory.verify().ok


@pytest.mark.parametrize("kept_as", ["home", "export"])
def test_the_compressed_turns_of_format_2_are_read_whole(home, open_troth, kept_as):
    if kept_as == "home":
        shutil.copytree(sample.V1.with_name("v2"), home)
    memory = open_troth()
    if kept_as == "export":
        assert memory.import_(sample.V1.with_name("v2.jsonl")).restored
    found = memory.search_sessions("worker batch", mode="keyword", limit=100, workarea="shop")
    assert {turn.text for turn in found} == {sample.LOG.format(n) for n in range(40)}
    assert [item.text for item in memory.scratchpad(workarea="shop")] == ["Renew the certificate"]
    assert memory.verify().ok


def test_the_sample_home_has_every_kind_of_entry_but_the_repairs(home, memory):
    sample.fill(home)
    with memory.connection.reading() as request:
        found = set(request.db.column("SELECT action FROM journal"))
    kinds = set(get_args(events.Event)) - {events.SigningKeyReplaced, events.ClockCorrected}
    assert found == {kind.__struct_config__.tag for kind in kinds}
