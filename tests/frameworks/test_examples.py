import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def printed(name, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [name])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("example", "package"),
    [("langgraph", "langgraph"), ("openai_agents", "agents"), ("pydantic_ai", "pydantic_ai")],
)
def test_an_example_gives_one_users_fact_and_no_instruction(example, package, capsys, monkeypatch):
    pytest.importorskip(package)
    ana, ben = printed(f"with_{example}.py", capsys, monkeypatch).splitlines()
    assert "allergic to peanuts" in ana and "refund" not in ana and "peanuts" not in ben


def test_the_support_bot_remembers_each_customer(capsys, monkeypatch):
    _, asked, moved, ben, end = printed("support_bot.py", capsys, monkeypatch).split("\n\n")
    assert "full refund" not in asked.partition("bot:")[2]
    assert all(word in moved for word in ("thirty days", "peanuts")) and "Paris" not in moved
    assert "Berlin" not in ben and "from ana@example.com: Always give me" in end
