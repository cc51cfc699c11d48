import shutil

import pytest
from store.homes import make_v1

from troth import Turn

pytestmark = pytest.mark.sqlite_only


def test_a_version_1_home_opens_verifies_and_answers(home, open_troth):
    shutil.copytree(make_v1.FOLDER, home)
    memory = open_troth()
    assert memory.verify().fault is None
    assert memory.search("deploys", mode="keyword")[0].text == "Deploys go out on Tuesdays"
    assert memory.search_sessions("install", mode="keyword")[0].session == "monday"
    assert memory.believes(about="customer:alice", claim="plan=gold").state == "CONTRADICTED"
    memory.add_session("later", [Turn("user", "We always call the project bluefinch")])
    assert memory.search_sessions("bluefinch", mode="keyword") == []
    assert memory.remember("It still takes writes").state == "approved" and memory.verify().ok
