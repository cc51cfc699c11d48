import json
from datetime import UTC, datetime

import pytest
from promises import repository
from worked import asked, ran, replied, worked

import troth
from troth.client import Plumbing

MISTAKE = [
    *ran("gh pr diff 7 --stat", "unknown flag: --stat", failed=True),
    *ran("gh pr diff 7 --name-only"),
]
RULE = "Always use pnpm in this repository, never npm."


@pytest.fixture
def top(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def shop(open_troth, top):
    shop = open_troth(cwd=top)
    for day in (0, 2):
        worked(shop, f"early-{day}", asked("Review it"), MISTAKE, top=top, day=day)
    shop.extract_sessions()
    return shop


@pytest.fixture
def give(open_troth, top):
    return Plumbing(open_troth(cwd=top, agent="claude-code")).log_delivery


def just_now(shop, top, name, *steps):
    worked(shop, name, *steps, top=top, began=datetime.now(UTC))
    shop.extract_sessions()


def test_a_lessons_failures_are_counted_on_each_side_of_its_approval(shop, top, give):
    first = shop.report()
    assert (first.mistakes.lessons, first.mistakes.failures, first.mistakes.waiting) == (1, 2, 1)
    assert (first.sessions, first.commands, first.failed, first.lessons) == (2, 4, 2, [])
    [lesson] = shop.inbox()
    shop.approve(lesson.id)
    give("heeded", "command", {lesson.id: 30}, 50, effect="turned_back")
    just_now(shop, top, "heeded", ran("gh pr diff 8 --name-only"))
    just_now(shop, top, "again", MISTAKE)
    report = shop.report()
    [effect] = report.lessons
    tallies = [
        (t.failures, t.sessions_that_failed, t.sessions) for t in (effect.before, effect.after)
    ]
    assert tallies == [(2, 2, 2), (1, 1, 2)] and (effect.turned_back, effect.text) == (1, None)
    assert (report.tokens, report.stopped) == (50, {"turned_back": 1})
    assert [(use.id, use.tokens) for use in report.memories] == [(lesson.id, 30)]
    assert [day.known_mistakes for day in report.days[:2]] == [1, 1]
    week = shop.report(days=7, text=True)
    assert len(week.days) == 7 and (week.sessions, week.mistakes.failures) == (2, 1)
    assert week.lessons[0].text == lesson.text


@pytest.mark.sqlite_only
def test_a_synced_lesson_is_counted_by_its_errors(shop, top, tmp_path):
    [lesson] = shop.inbox()
    shop.approve(lesson.id)
    code = shop.sync(tmp_path / "folder", sessions=True).code
    with troth.open(tmp_path / "laptop", cwd=top) as laptop:
        laptop.sync(tmp_path / "folder", pair=code)
        just_now(laptop, top, "again", MISTAKE, ran("make", "No rule", failed=True))
        report = laptop.report()
    [effect] = report.lessons
    assert (effect.id, effect.before.failures, effect.after.failures) == (lesson.id, 2, 1)
    assert (report.mistakes.lessons, report.mistakes.failures, report.failed) == (1, 3, 4)


def test_a_repeat_counts_against_a_rule_only_if_the_agent_had_it_in_time(shop, top, give):
    id = shop.remember(RULE).id
    give("had-it", "start", {id: 12}, 30)
    just_now(shop, top, "had-it", replied("Running npm install."), asked(RULE))
    give("too-late", "prompt", {id: 12}, 30)
    just_now(shop, top, "too-late", asked(RULE))
    [repeat] = shop.report().repeats
    assert (repeat.id, repeat.despite_being_given, repeat.not_given) == (id, 1, 1)


def test_a_report_shows_nothing_of_another_person_or_project(
    shop, give, member, open_troth, top, tmp_path
):
    give("early-0", "start", {shop.remember(RULE).id: 12}, 30)
    path = shop.current_workarea()
    blog = open_troth(cwd=repository(tmp_path / "blog"), agent="codex")
    for report in (member("bob", grants=[path]).report(workarea=path), blog.report()):
        assert (report.sessions, report.tokens, report.mistakes.failures) == (0, 0, 0)
    assert open_troth(cwd=top, agent="codex").report().mistakes.lessons == 0  # it is held


def test_the_command_shows_words_only_when_asked(shop, top, give, cli, monkeypatch):
    give("early-0", "start", {shop.remember(RULE).id: 12}, 30)
    monkeypatch.chdir(top)
    shown = cli("report").out
    assert "The same mistake cost 2 failed commands in 2 sessions." in shown
    assert "30 a session" in shown and "pnpm" not in shown
    assert "pnpm" in cli("report", "--text").out
    assert cli("report", "--json").json["days"][0]["day"] == "2026-03-02"


def test_a_first_ingest_ends_with_what_the_mistakes_cost(cli, top, tmp_path):
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "gh pr diff --stat"}}
    error = "Exit code 1\nunknown flag: --stat"
    result = {"type": "tool_result", "tool_use_id": "t", "content": error, "is_error": True}
    (logs := tmp_path / "logs").mkdir()
    for name in "ab":
        turns = [("user", f"Review {name}"), ("assistant", [use]), ("user", [result])]
        records = (
            {"type": role, "sessionId": name, "uuid": f"{name}{n}", "cwd": str(top)}
            | {"message": {"role": role, "content": content}}
            for n, (role, content) in enumerate(turns)
        )
        (logs / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    assert "cost 2 failed commands" in cli("ingest", logs).out.splitlines()[-2]
    assert "cost" not in cli("ingest", logs).out
