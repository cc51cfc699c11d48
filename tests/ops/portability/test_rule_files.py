import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.capture.rule_files import parse

CLAUDE = """\
# CLAUDE.md

This file provides guidance to Claude Code (claude.ai/code) when working with this repository.
@docs/style.md

## Testing

- Use **pytest**, never unittest, because the shared fixtures
  depend on it.
- Run one test like this:

  ```sh
  # not a heading
  pytest -k name
  ```
<!-- - A rule that was taken out -->

### Never
* Mock the café's database

## Style
In generated files, do not:
- edit by hand
- **Imports**:
  - reorder them

<troth-memory>
- Staging uses port 8443
</troth-memory>

Releasing
---------
1. Bump the version
2. Push the tag

## Commands
| Command | Use |
|---|---|
| `make lint` | Before each commit |
"""

RULES = [
    (
        8,
        "Testing: Use pytest, never unittest, because the shared fixtures depend on it.",
    ),
    (10, "Testing: Run one test like this:\n```sh\n# not a heading\npytest -k name\n```"),
    (19, "Testing > Never: Mock the café's database"),
    (23, "Style > In generated files, do not: edit by hand"),
    (25, "Style > In generated files, do not > Imports: reorder them"),
    (33, "Releasing:\n1. Bump the version\n2. Push the tag"),
    (39, "Commands: Command: `make lint`; Use: Before each commit"),
]


def test_each_rule_stands_alone_with_its_line():
    assert [(rule.line, rule.text) for rule in parse(CLAUDE)] == RULES


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("---\nglobs: src/**/*.ts, *.tsx\n---\nNo any", ["In src/**/*.ts, *.tsx: No any"]),
        ('---\npaths:\n  - "api/**"\n---\n- No any', ["In api/**: No any"]),
        ("---\nglobs: *.ts\nalwaysApply: true\n---\nNo any", ["No any"]),
        ("Use tabs\nPrefer const.\nIt is safer.", ["Use tabs", "Prefer const. It is safer."]),
        ("# Never\n1. Force-push\n2. Skip hooks", ["Never: Force-push", "Never: Skip hooks"]),
        ("- Keep `**kwargs` and `<!--` as typed", ["Keep `**kwargs` and `<!--` as typed"]),
        ("- Use uv\n  - except in CI", ["Use uv\n- except in CI"]),
        ("## Build\n```\nmake all\n```", ["Build:\n```\nmake all\n```"]),
        ("-\xa0Use\xa0uv", ["Use uv"]),
        ("# Title\n\n---\n\n- \n", []),
        (
            "# Agents\n## Cursor Agent\n- Needs v2\n## Memory\n- Free it",
            ["Cursor Agent: Needs v2", "Memory: Free it"],
        ),
        (
            "Never do any of the following.\n\n- Force-push",
            ["Never do any of the following: Force-push"],
        ),
        ("**Wrong:**\n\nMock the clock\n\nUse uv", ["Wrong: Mock the clock", "Use uv"]),
        ("**Wrong:**\nMock the clock", ["Wrong: Mock the clock"]),
        (
            "**Lint**: ruff, with every rule that the tool has turned on\n**Test**: tox",
            ["Lint: ruff, with every rule that the tool has turned on", "Test: tox"],
        ),
        ("> ```\n> make\n> ```\n\nUse uv", ["```\nmake\n```", "Use uv"]),
        (
            "# New page\n1. Add it\n\nWait.\n\n2. Link it\n\nStep 2 is slow.\n\nUse uv",
            ["New page:\n1. Add it\nWait.\n2. Link it\nStep 2 is slow.", "New page: Use uv"],
        ),
        ("Step 1: Build\nStep 2: Ship", ["Step 1: Build\nStep 2: Ship"]),
        ("## Rules\n1. Use uv\n2. Use tabs", ["Use uv", "Use tabs"]),
        (
            "---\ndescription: When editing SQL\nglobs:\n---\nNo stars",
            ["When editing SQL: No stars"],
        ),
        ("---\nUse uv\n\n---\nUse tabs", ["Use uv", "Use tabs"]),
    ],
)
def test_the_usual_shapes_of_rule_file(text, rules):
    assert [rule.text for rule in parse(text)] == rules


@pytest.mark.parametrize(
    "settings",
    [
        "---\nglobs: src/*.ts,src/*.tsx\n---",
        "\n--- \n\n# for Cursor\nGlobs : src/*.{ts,tsx}  # typed\nalwaysApply: false\n---",
        '---\n"paths": ["src/*.ts", "./src/*.tsx"]\n...',
        "---\ndescription: >\n  Types\npaths:\n- 'src/*.{ts, tsx}'\n---",
        '---\napplyTo: "src/*.ts, src/*.tsx"\n---',
        '+++\nglobs = [\n  "src/*.ts",\n  "src/*.tsx",\n]\n+++',
    ],
)
def test_front_matter_gives_paths_however_it_is_written(settings):
    [rule] = parse(f"{settings}\n- No any")
    assert rule.paths == ("src/*.ts", "src/*.tsx") and rule.text.endswith(": No any")


PIECES = "# ## - 1. ``` --- | <!-- --> ** : a Rule <troth-memory> </troth-memory> > \0 globs:"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "  ", "\n", "\n", "\n\n"])).map("".join))
def test_any_text_gives_rules_on_its_own_lines(text):
    for rule in parse(text):
        assert rule.text.strip() and 1 <= rule.line <= text.count("\n") + 1


def test_rules_wait_for_review_with_file_and_line_and_arrive_once(memory, user_home, dump):
    file = user_home / "CLAUDE.md"
    file.write_text(CLAUDE, "utf-8-sig", newline="\r\n")
    memory.set_policy("all-eligible")
    assert memory.import_(file).proposed == len(RULES)
    inbox = memory.inbox()
    assert [proposal.text for proposal in inbox] == [text for _, text in RULES]
    [evidence] = inbox[2].evidence
    assert (evidence.source, evidence.quote) == (
        "import",
        "CLAUDE.md:19: * Mock the café's database",
    )
    assert inbox[5].memory.kind == "procedure" and memory.learnings() == []
    memory.reject(inbox[0].id)
    memory.erase(inbox[1].id)
    memory.approve(inbox[2].id)
    file.write_text("\n" + CLAUDE)
    before, again = dump(memory), memory.import_(file)
    assert (again.proposed, again.erased) == (0, 1) and dump(memory) == before


def test_a_folder_gives_each_projects_rules_to_it_and_not_troths_own(memory, tmp_path):
    files = {
        "shop/.git/HEAD": "ref: refs/heads/main",
        "shop/AGENTS.md": "- Use pnpm",
        "shop/.cursor/rules/api.mdc": "Return JSON",
        "shop/README.md": "- Not a rule",
        "shop/node_modules/x/CLAUDE.md": "- Not ours",
        ".cursorrules": "Answer briefly",
    }
    for name, text in files.items():
        (tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "code" / name).write_text(text)
    (tmp_path / "code" / "MEMORY.md").write_text("- Use tabs", "utf-16")
    memory.remember("Deploys go out on Tuesdays")
    memory.render(tmp_path / "code" / "rendered")
    imported = memory.import_(tmp_path / "code")
    assert imported.known == 0 and "not UTF-8" in imported.problems[0]
    assert {proposal.text: proposal.workarea for proposal in memory.inbox()} == {
        "Answer briefly": "universe.owner",
        "Use pnpm": "universe.owner.shop",
        "Return JSON": "universe.owner.shop",
    }


def write(folder, files):
    for name, text in {".git/HEAD": "ref: refs/heads/main", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_subfolders_rules_apply_to_it_and_rival_no_others(memory, tmp_path):
    files = {
        ".claude/CLAUDE.md": "- Indent with spaces",
        "web/AGENTS.md": "- Indent with tabs",
        "api/.cursor/rules/py.mdc": "---\nglobs: *.py\n---\nIndent with spaces",
    }
    write(tmp_path / "shop", files)
    memory.import_(tmp_path / "shop" / "web" / "AGENTS.md")
    memory.import_(tmp_path / "shop")
    held = [proposal.memory for proposal in memory.inbox()]
    assert {each.text: each.trigger and each.trigger.paths for each in held} == {
        "Indent with spaces": None,
        "In web/: Indent with tabs": ("web/**",),
        "In api/**/*.py: Indent with spaces": ("api/**/*.py",),
    }
    assert not any(each.conflicts for each in held)


def test_a_rule_rivals_its_earlier_wording_but_not_its_siblings(memory, tmp_path):
    for port in (8080, 9000):
        write(tmp_path / "shop", {"AGENTS.md": f"- Use npm\n- Use yarn\n- The port is {port}"})
        memory.import_(tmp_path / "shop")
    flagged = {proposal.text for proposal in memory.inbox() if proposal.memory.conflicts}
    assert flagged == {"The port is 8080", "The port is 9000"}


@pytest.mark.parametrize("given", ["", "MEMORY.md"])
def test_claude_codes_notes_arrive_whole_in_their_project(memory, tmp_path, given):
    write(project := tmp_path / "my.code" / "shop", {})
    folder = tmp_path / ".claude/projects" / re.sub(r"[\W_]", "-", str(project)) / "memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("# Memory Index\n- [Releases](tags.md) — when to tag")
    (folder / "tags.md").write_text(
        "---\nname: tags\ndescription: When to tag\ntype: feedback\n---\n\n"
        "Never tag on a Friday.\n\n**Why:** Nobody is on call."
    )
    memory.import_(folder / given)
    assert [(proposal.text, proposal.workarea) for proposal in memory.inbox()] == [
        ("When to tag: Never tag on a Friday.\nWhy: Nobody is on call.", "universe.owner.shop")
    ]
