"""What the real agents in `tests/live` were found to need, checked without them."""

import json
from pathlib import Path

import pytest
from hosts.sessions import PNPM, context

from troth.hosts.health import untrusted
from troth.hosts.settings import Settings


@pytest.fixture
def send(hook, open_troth, shop):
    open_troth(cwd=shop).remember(PNPM)
    return lambda host, name, **more: context(hook(name, shop, host=host, session_id="s", **more))


def test_gemini_is_briefed_with_the_first_prompt_and_after_each_summary(send, tmp_path):
    (log := tmp_path / "chat.jsonl").touch()

    def briefs():
        return send("gemini", "BeforeAgent", prompt="Hello", transcript_path=log).count(PNPM)

    assert send("gemini", "SessionStart") == ""
    assert [briefs(), briefs()] == [1, 0]
    for summaries in (1, 2):
        log.write_text("<state_snapshot>So far, so good.</state_snapshot>\n" * summaries)
        assert [briefs(), briefs()] == [1, 0]


def test_a_session_that_starts_twice_after_one_compaction_is_briefed_once(send):
    def briefs(source):
        return send("codex", "SessionStart", source=source).count(PNPM)

    assert briefs("startup") == 1
    send("codex", "PreCompact")
    assert [briefs("resume"), briefs("compact")] == [1, 0]
    assert briefs("compact") == 1  # a compaction that was not announced


def test_codex_runs_a_hook_only_as_it_was_trusted():
    command = "/opt/troth hook codex"
    group = {"matcher": "Bash", "hooks": [{"command": command, "type": "command", "timeout": 10}]}
    hooks = json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": "other"}]}, group]}})
    ours = Settings(Path("hooks.json"), hooks={("hooks", "PreToolUse"): group})
    trust = (
        '[hooks.state."/home/ana/.codex/hooks.json:pre_tool_use:1:0"]\n'
        'trusted_hash = "sha256:1bd918af480b2ced9ebbcfad59c76e83d060a286b93c34466be788ce3f9c2fe6"\n'
    )
    assert [*untrusted(ours, hooks, trust)] == []
    assert [*untrusted(ours, hooks.replace("/opt", "/usr"), trust)] == ["PreToolUse"]
    for config in ("", trust + "enabled = false", trust.replace(":1:0", ":0:0"), "hooks = 1"):
        assert [*untrusted(ours, hooks, config)] == ["PreToolUse"]


def test_a_brief_that_comes_late_still_says_how_many_it_left_out(send, open_troth, shop):
    (memory := open_troth(cwd=shop)).remember("Deploys go out on Tuesdays.")
    memory.set_brief_limit(45)
    send("gemini", "SessionStart")
    assert "1 more left out" in send("gemini", "BeforeAgent", prompt="Hello")
