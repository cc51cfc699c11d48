import shutil
from typing import get_args

import pytest
from store.homes import sample

from troth import Turn
from troth.model import events

pytestmark = pytest.mark.sqlite_only


def test_a_version_1_home_opens_verifies_and_answers(home, open_troth):
    shutil.copytree(sample.V1, home)
    memory = open_troth()
    assert memory.verify().fault is None
    assert memory.search("deploys", mode="keyword")[0].text == "Deploys go out on Tuesdays"
    assert memory.search_sessions("install", mode="keyword")[0].session == "monday"
    assert memory.believes(about="customer:alice", claim="plan=gold").state == "CONTRADICTED"
    memory.add_session("later", [Turn("user", "We always call the project bluefinch")])
    assert memory.search_sessions("bluefinch", mode="keyword") == []
    assert memory.remember("It still takes writes").state == "approved" and memory.verify().ok


def test_the_sample_home_has_every_kind_of_entry_but_the_repairs(home, memory):
    sample.fill(home)
    with memory.connection.reading() as request:
        found = set(request.db.column("SELECT action FROM journal"))
    kinds = set(get_args(events.Event)) - {events.SigningKeyReplaced, events.ClockCorrected}
    assert found == {kind.__struct_config__.tag for kind in kinds}
