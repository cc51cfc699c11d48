"""The prompt hook asks an agent that has Troth's tools to propose a likely correction."""

from troth.capture import whose

CORRECTION = "why are you still using the old client?"


def test_a_connected_agent_is_asked_once_a_session_and_only_on_a_correction(
    cli, hook, shop, no_model
):
    assert cli("connect", "claude-code", "--yes").status == 0

    def submit(prompt, session="one"):
        return hook("UserPromptSubmit", shop, prompt=prompt, session_id=session)

    assert submit("Fix the footer") is None
    line = submit(CORRECTION)["hookSpecificOutput"]["additionalContext"]
    assert "memory_write" in line and "\n" not in line
    assert whose.typed(f"{line}\nHello") == "Hello"  # so it is never captured
    assert submit(CORRECTION) is None and submit(CORRECTION, session="") is None
    assert submit(CORRECTION, session="two") is not None


def test_an_agent_without_the_tools_is_not_asked(cli, hook, shop, no_model):
    assert cli("connect", "codex", "--yes").status == 0
    assert hook("UserPromptSubmit", shop, prompt=CORRECTION) is None
