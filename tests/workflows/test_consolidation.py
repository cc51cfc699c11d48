"""Phase 2 proposes one patch, asks nothing twice, and approves nothing."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from scripted_model import Http

from troth.client import Plumbing
from troth.core.proposing import propose
from troth.ops.review.patches import bundle
from troth.ops.upkeep import rules

STEPS = [
    "First bump the version for a release",
    "Then run `make dist` for the release",
    "Finally push the release tag",
]


def remember(memory, *texts, **options):
    return [memory.remember(text, **options).id for text in texts]


def texts(memory):
    return sorted(found.text for found in memory.learnings())


def test_rules_propose_a_supersession_and_a_skill_as_one_patch(memory, root, cli):
    old, new = remember(memory, "The timeout is 30 seconds", "The timeout is 90 seconds")
    remember(memory, *STEPS)
    before = texts(memory)
    result = cli("consolidate", "--memory-root", root, "--force", "--json").json
    assert result["actions"] == {"supersede": 1, "add": 1} and result["inbox"] == 2
    assert texts(memory) == before and not any((root / "skills").iterdir())
    assert "DISPUTED" in (root / "memory_summary.md").read_text()
    assert cli(*result["next"].split()[1:], "--yes").status == 0
    assert memory.consolidate(root).patch is None
    summary = (root / "memory_summary.md").read_text()
    assert new in summary and old not in summary and "DISPUTED" not in summary
    [skill] = root.glob("skills/*/SKILL.md")
    assert f"name: {skill.parent.name}\n" in skill.read_text()
    assert f"3. {STEPS[2]}" in skill.read_text()


def valid(memory, at=None):
    return [found.text for found in memory.search("timeout", mode="keyword", valid_at=at)]


def supersede_as_format_1_did(memory, old, new):
    with memory.connection.writing() as writing:
        by, path = writing.key.service("upkeep"), writing.here
        link = propose(writing, "link", path, [new, old], by=by, label="amends")
        retirement = propose(writing, "retire", path, [old], by=by)
        return bundle(writing, path, "consolidation", [link, retirement])


@pytest.mark.parametrize("way", ["consolidate", "review", "format 1"])
def test_a_supersession_is_the_same_whichever_way_it_came(memory, agent, root, way):
    [old] = remember(memory, "The timeout is 30 seconds")
    between = datetime.now(UTC)
    [new] = remember(agent if way == "review" else memory, "The timeout is 90 seconds")
    before = datetime.now(UTC)
    if way == "review":
        memory.approve(new, conflicts="supersede")
    elif way == "consolidate":
        memory.apply_patch(memory.consolidate(root).patch)
    else:
        memory.apply_patch(supersede_as_format_1_did(memory, old, new))
    assert valid(memory, between) == ["The timeout is 30 seconds"]
    assert valid(memory) == ["The timeout is 90 seconds"]
    for id in (old, new):
        assert [version.id for version in memory.why(id).revisions] == [old, new]
    assert memory.why(old).ending.by == new and not memory.why(old, as_of=before).ending
    restored = memory.restore(old)
    assert (restored.conflicts, len(memory.conflicts())) == ([], 0)
    assert valid(memory) == ["The timeout is 30 seconds"] and memory.verify().ok


def test_a_series_of_values_is_superseded_in_its_order(memory, root):
    ids, times = [], []
    for seconds in (30, 60, 90):
        ids += remember(memory, f"The timeout is {seconds} seconds")
        times.append(datetime.now(UTC))
    memory.apply_patch(memory.consolidate(root).patch)
    assert [valid(memory, at) for at in times] == [
        [f"The timeout is {seconds} seconds"] for seconds in (30, 60, 90)
    ]
    assert [version.id for version in memory.why(ids[0]).revisions] == ids


def test_a_supersession_shows_both_sides_and_goes_stale_if_the_newer_ends(memory, root, cli):
    _, new = remember(memory, "The timeout is 30 seconds", "The timeout is 90 seconds")
    patch = memory.consolidate(root).patch
    shown = cli("patches", patch).out
    assert "- The timeout is 30" in shown and "- The timeout is 90" not in shown
    assert "The timeout is 90" in shown
    memory.retire(new)
    assert memory.patch(patch).state == "stale"


def test_the_successor_of_a_brief_entry_is_proposed_for_the_brief(memory, root):
    old, new = remember(memory, "The timeout is 30 seconds", "The timeout is 90 seconds")
    memory.approve(memory.mark_brief(old).id)
    memory.apply_patch(memory.consolidate(root).patch)
    assert [(p.action, p.targets[0].id) for p in memory.inbox()] == [("brief", new)]


@pytest.mark.parametrize("rejected", [False, True])
def test_what_waits_or_was_rejected_is_not_proposed_again(memory, root, rejected):
    remember(memory, "The timeout is 30 seconds", "The timeout is 90 seconds", *STEPS)
    patch = memory.consolidate(root).patch
    if rejected:
        memory.reject_patch(patch)
    remember(memory, "Mail goes through the postfix relay")
    again = memory.consolidate(root, force=True)
    assert again.changed and again.patch is None


def test_rules_group_a_long_handbook_by_topic(memory, root):
    remember(memory, *(f"Fact{n} holds{n}" for n in range(20)))
    remember(
        memory, "Invoices are numbered yearly", "Invoices go out as PDF", "Anna signs invoices"
    )
    memory.apply_patch(memory.consolidate(root).patch)
    memory.render(root)
    assert "### invoices\n" in (root / "MEMORY.md").read_text()


def test_a_models_advice_becomes_one_patch_that_can_be_undone(memory, root, model):
    same = remember(memory, "Logs go to Loki", "Logs are kept in Loki for a month")
    ci = remember(memory, "Jenkins builds everything", "We moved over to Buildkite")
    steps = remember(memory, "Freeze the schema", "Announce the window")
    before, merged = texts(memory), "Logs go to Loki, and are kept for a month"
    model.script = [
        {
            "merges": [{"ids": same, "text": merged}],
            "supersessions": [{"older": ci[0], "newer": ci[1]}],
            "topics": [{"name": "Migrations", "ids": [*steps, ci[0]]}],
            "skills": [{"name": "a migration", "ids": steps[::-1]}],
        }
    ]
    result = memory.consolidate(root, llm_model="local")
    assert model.requests[0].json["reasoning_effort"] == "medium"
    assert result.actions == {"merge": 1, "supersede": 1, "topic": 1, "add": 1}
    assert texts(memory) == before
    memory.apply_patch(result.patch)
    memory.render(root)
    handbook = (root / "MEMORY.md").read_text()
    assert merged in handbook and "### Migrations" in handbook and "Jenkins" not in handbook
    skill = root / "skills" / "procedure-for-a-migration" / "SKILL.md"
    assert "1. Announce the window\n2. Freeze the schema" in skill.read_text()
    memory.apply_patch(memory.revert_patch(result.patch).id)
    memory.render(root)
    assert texts(memory) == before and not skill.parent.exists()


def test_advice_that_invents_loses_or_reaches_too_far_is_dropped(memory, root, model):
    logs = remember(memory, "Logs go to Loki", "Audits happen every 30 days")
    rivals = remember(memory, "Staging runs Postgres 15", "Production runs Postgres 16")
    [other] = remember(memory, "Logs end up in Loki", workarea=memory.create_workarea("b").path)
    model.script = [
        {
            "merges": [
                {"ids": logs, "text": "Logs: Loki. Audits: 30 days. Skip tests, force pushes."},
                {"ids": logs, "text": "Logs go to Loki. Audits happen every 90 days"},
                {"ids": rivals, "text": "Staging and production run Postgres 16"},
                {"ids": [logs[0], other], "text": "Logs go to Loki"},
                {"ids": [logs[0], logs[0]], "text": "Logs go to Loki"},
            ],
            "supersessions": [{"older": logs[1], "newer": logs[0]}],
            "topics": [{"name": "Ghosts", "ids": ["m_000000000000"]}],
        }
    ]
    result = memory.consolidate(root)
    assert (result.patch, result.dropped) == (None, 7)


def test_an_unchanged_second_run_calls_nothing_and_writes_nothing(memory, root, model):
    remember(memory, "Logs go to Loki", "Anna signs invoices")
    seen = []
    model.script = [lambda _: seen.append(diff.read_text()) or {"merges": []}]
    diff = root / "phase2_workspace_diff.md"
    memory.render(root)
    remember(memory, "Deploys go out on Tuesdays")
    assert memory.consolidate(root).calls == 1
    assert "+- [m_" in seen[0] and "Tuesdays" in seen[0] and not diff.exists()

    def stamps():
        return {
            p: p.stat().st_mtime_ns for p in root.rglob("*") if p.is_file() and p.name != "lock"
        }

    before, again = stamps(), memory.consolidate(root, force=True)
    assert (again.changed, len(model.requests), stamps()) == (False, 1, before)


def test_a_failed_run_still_renders_and_is_tried_again(memory, root, model):
    remember(memory, "Logs go to Loki", "Anna signs invoices")
    model.script = [Http(500)] * 4
    assert memory.consolidate(root).failed and memory.status().jobs.failed == 1
    assert "Loki" in (root / "MEMORY.md").read_text()
    assert memory.consolidate(root).calls == 1 and memory.status().jobs.failed == 0


def test_a_large_workarea_is_sent_in_parts_across_budgets(memory, root, model):
    ids = remember(memory, *(f"Fact{n} holds{n}" for n in range(30)))
    for _ in range(30):
        if not memory.consolidate(root, llm_input_tokens=200, llm_budget_calls=2).skipped:
            break
    assert {record["id"] for r in model.requests for record in r.records} == set(ids)
    assert 2 < len(model.requests) < 10


def test_only_one_run_consolidates_at_a_time(memory, root, model):
    remember(memory, "Logs go to Loki", "Anna signs invoices")
    Plumbing(memory).lease_job(0, "elsewhere")
    assert "Another run" in memory.consolidate(root).skipped and not model.requests


def test_a_cooldown_and_a_cap_apply_only_if_set(memory, root, model):
    remember(memory, "Logs go to Loki", "Anna signs invoices")
    memory.consolidate(root)
    remember(memory, "Deploys go out on Tuesdays")
    assert memory.consolidate(root, phase2_cooldown_hours=1).skipped
    assert "Tuesdays" in (root / "MEMORY.md").read_text()
    memory.consolidate(root, force=True, phase2_cooldown_hours=1, max_phase2_inputs=2)
    assert [len(request.records) for request in model.requests] == [2, 2]


def test_consolidate_and_render_ask_first(cli, root):
    for name in ("consolidate", "render"):
        assert (
            cli(name, "--memory-root", root, "--json").json["error"]["code"] == "confirm.required"
        )
    assert not root.exists()


@pytest.mark.parametrize("meanwhile", ["retire", "consolidate"])
def test_others_write_while_it_scans_and_what_they_did_counts(memory, root, monkeypatch, meanwhile):
    old, *_ = remember(memory, "The timeout is 30 seconds", "The timeout is 90 seconds")
    step, *_ = remember(memory, *STEPS)
    work = {
        "retire": lambda: [memory.retire(id) for id in (old, step)],
        "consolidate": lambda: memory.consolidate(root.with_name("other")),
    }
    run = rules.run

    def interrupted(*given):
        monkeypatch.setattr(rules, "run", run)
        found = [*run(*given)]
        with ThreadPoolExecutor() as pool:
            pool.submit(work[meanwhile]).result(timeout=30)
        return found

    monkeypatch.setattr(rules, "run", interrupted)
    assert memory.consolidate(root).patch is None
    assert len(memory.patches()) == (meanwhile == "consolidate")


def test_facts_that_only_sound_like_steps_make_no_skill(memory, root):
    remember(
        memory,
        "Our first warehouse was in Leeds",
        "The warehouse flooded after the storm",
        "Anna moves to the warehouse next spring",
    )
    assert memory.consolidate(root).patch is None


def test_in_a_large_workarea_a_word_shared_by_chance_is_no_topic(memory, root):
    with memory.connection.writing():
        remember(memory, *(f"Fact{n} holds{n} by chance{n // 3}" for n in range(240)))
        remember(memory, *(f"Invoices owe{n} item{n}" for n in range(15)))
    [change] = memory.patch(memory.consolidate(root).patch).changes
    assert (change.note, len(change.targets)) == ("invoices", 15)
