"""The installed extensions, against the real `troth` and stand-ins for Agent Zero."""

import asyncio
import json
import runpy
import sys
from types import SimpleNamespace

import pytest
from hosts.sessions import ASKS_FOR_PNPM, PNPM


@pytest.fixture
def run_point(cli, no_model, user_home, monkeypatch):
    usr = user_home / "agent-zero/usr"
    cli("connect", "agent-zero", "--yes", "--folder", usr)

    def save(context):
        messages = [{"ai": False, "content": {"user_message": context.said}}]
        history = {"bulks": [], "topics": [], "current": {"messages": messages}}
        chat = {"id": context.id, "agents": [{"number": 0, "history": json.dumps(history)}]}
        (usr / "chats" / context.id).mkdir(parents=True)
        (usr / "chats" / context.id / "chat.json").write_text(json.dumps(chat))

    helpers = SimpleNamespace(
        persist_chat=SimpleNamespace(
            save_tmp_chat=save, get_chat_folder_path=lambda id: usr / "chats" / id
        ),
        projects=SimpleNamespace(
            get_context_project_name=lambda context: context.project,
            get_project_folder=lambda name: usr / "projects" / name,
        ),
    )
    monkeypatch.setitem(sys.modules, "helpers", helpers)
    monkeypatch.setitem(
        sys.modules, "helpers.extension", SimpleNamespace(Extension=SimpleNamespace)
    )

    def run(point, said, project="shop", number=0):
        notices, data = [], {}
        log = SimpleNamespace(log=lambda type, content: notices.append(content))
        context = SimpleNamespace(id="chat1", said=said, project=project, log=log)
        agent = SimpleNamespace(
            number=number, context=context, get_data=data.get, set_data=data.__setitem__
        )
        message = SimpleNamespace(content={"user_message": said})
        loop = SimpleNamespace(iteration=0, user_message=message, extras_persistent={})
        file = usr / "plugins/troth/extensions/python" / point / "_55_troth.py"
        asyncio.run(runpy.run_path(str(file))["Troth"](agent=agent).execute(loop_data=loop))
        return loop.extras_persistent.get("troth", ""), notices

    return run


def test_a_chat_is_captured_and_recalled_on_every_turn_of_its_project(run_point, memory):
    def recall(**where):
        return run_point("message_loop_prompts_after", ASKS_FOR_PNPM, **where)

    run_point("monologue_end", PNPM, number=1)
    assert not memory.inbox()
    run_point("monologue_end", PNPM)
    assert recall() == ("", ["Troth: 1 proposal is waiting for you in `troth inbox`."])
    memory.approve(memory.inbox()[0].id)
    assert [recall()[0].count(PNPM) for _ in range(2)] == [1, 1]
    assert recall(project="blog")[0] == recall(project=None)[0] == ""


def test_a_command_in_its_shell_acts_as_the_agent(run_point, cli):
    assert cli("status", "--json").json["key"] == "owner"
    run_point("message_loop_prompts_after", ASKS_FOR_PNPM)
    assert cli("status", "--json").json["key"] == "owner+agent-zero"
