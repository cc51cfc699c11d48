"""A citation counts as use once, and only if it names a memory that could have been seen."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.capture.citations import Lines, citations

ID = "m_0123456789ab"


def cite(*entries):
    body = "\n".join(f"{entry}|note=[what was recalled]" for entry in entries)
    return "assistant", f"Done.\n<mem-citation>\n<entries>\n{body}\n</entries>\n</mem-citation>"


def line_of(root, id):
    lines = (root / "MEMORY.md").read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if id in line)


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        (cite(ID, ID, "MEMORY.md:100-105")[1], [ID, Lines("MEMORY.md", 100, 105)]),
        (
            "<oai-mem-citation>\r\n<citation_entries>\r\nrollout_summaries/2026-06-20T10-30-00-a1b2"
            ".md:5-8|note=[x]\r\n</citation_entries>\r\n<rollout_ids>\r\nabc\r\n</rollout_ids>",
            [Lines("rollout_summaries/2026-06-20T10-30-00-a1b2.md", 5, 8)],
        ),
        (f"<mem-citation><entries>[{ID}]|note=[not m_ffffffffffff]</entries></mem-citation>", [ID]),
        (cite("/home/a/memory/skills/x/SKILL.md:3")[1], [Lines("skills/x/SKILL.md", 3, 3)]),
        (cite("MEMORY.md:9-2", "MEMORY.md:0-1", "MEMORY.md", "OLD-MEMORY.md:1", "m_12")[1], []),
        (cite("/home/a/.codex/memories/MEMORY.md:1-2")[1], []),
        (f"See {ID} <mem-citation></mem-citation> and MEMORY.md:1-2", []),
    ],
)
def test_citations_are_read_in_both_spellings(reply, found):
    assert citations(reply) == found


@given(st.lists(st.sampled_from([*cite(ID)[1].split("\n"), "MEMORY.md:", "1", "-", "|note=["])))
def test_any_reply_gives_only_sound_entries(parts):
    assert all(c == ID or 0 < c.first <= c.last for c in citations("".join(parts)))


@pytest.mark.parametrize("order", [("rules", "model"), ("model", "rules")])
def test_a_citation_counts_once_whoever_reads_it(memory, talk, model, root, order):
    used, unused = memory.remember("Logs go to Loki"), memory.remember("Anna signs invoices")
    memory.render(root)
    line = line_of(root, used.id)
    talk("Where are the logs?", cite(used.id, f"MEMORY.md:{line}-{line + 1}"))
    run = {"rules": memory.extract_sessions, "model": memory.extract}
    assert [run[reader]().cited for reader in order] == [1, 0]
    assert memory.read(used.id).confidence > memory.read(unused.id).confidence
    assert "mem-citation" not in model.requests[0].raw


def test_lines_are_checked_as_they_stood_when_they_were_cited(memory, talk, root):
    used = memory.remember("Logs go to Loki")
    talk(cite("MEMORY.md:1-10"))  # before there was such a file
    memory.render(root)
    line = line_of(root, used.id)
    talk(cite(f"MEMORY.md:{line}"), cite("MEMORY.md:1-3"), cite(f"MEMORY.md:{line}-900"))
    later = memory.remember("Use tabs", kind="convention")
    memory.render(root)
    assert line_of(root, later.id) == line
    assert memory.extract().cited == 1
    assert memory.read(used.id).confidence > memory.read(later.id).confidence


def test_what_the_session_could_not_see_is_not_counted(memory, member, agent, talk):
    shop, blog = (memory.create_workarea(name).path for name in ("shop", "blog"))
    hidden = [
        member("bob").remember("Bob likes tea").id,
        memory.remember("The blog is static", workarea=blog).id,
        agent.remember("The shop is slow", workarea=shop).id,
    ]
    own = cite(memory.remember("Logs go to Loki", workarea=shop).id)[1]
    talk(cite(*hidden, ID), ("tool", own), own, workarea=shop)
    assert memory.extract().cited == 0
