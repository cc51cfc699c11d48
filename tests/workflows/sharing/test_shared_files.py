"""The format of a repository's files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.model.card import Card, Shared
from troth.model.dates import to_micros
from troth.model.errors import Invalid
from troth.model.memory import Trigger
from troth.render.shared_block import lines_in, with_block
from troth.render.shared_files import is_visible, parse, written

CLEAN = """---
kind: procedure
enforce: ask
valid-until: 2030-01-01
paths:
  - "*.sql"
  - db/migrations
---

Never edit a migration.
Add a new one.
"""

words = st.text(st.characters(exclude_categories=["C", "Zl", "Zp"]), min_size=1).filter(
    lambda text: is_visible(text) and text.strip()
)


@given(words, st.lists(words, min_size=1, max_size=3), st.booleans())
def test_what_is_written_is_read_back(text, patterns, retired):
    trigger = Trigger(*[tuple(patterns)] * 3)
    text = text.replace("\xa0", " ")
    shared = Shared(Card(text=f"Do {text}.\n---\nAnd more.", trigger=trigger), retired)
    assert parse(written(shared).encode()) == shared


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\xa0"),
        "\n\n" + CLEAN.replace("\n", "  \n").rstrip(),
        CLEAN.replace('\n  - "*.sql"\n  - db/migrations', " ['*.sql', db/migrations]"),
        CLEAN.replace("kind: procedure", "# Why\nKind:\tProcedure  # steps\n"),
        CLEAN.replace("valid-until: 2030-01-01", 'valid_until: "2030-01-01T00:00:00Z"'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    assert parse(text.encode()).card == Card(
        text="Never edit a migration.\nAdd a new one.",
        kind="procedure",
        trigger=Trigger(("*.sql", "db/migrations"), enforce="ask"),
        valid_until=to_micros("2030-01-01"),
    )


@given(st.binary(max_size=60), st.integers(0, len(CLEAN)))
def test_a_damaged_file_is_read_or_refused_with_a_cause(noise, at):
    try:
        assert parse(CLEAN.encode()[:at] + noise + CLEAN.encode()[at:]).card.text
    except Invalid as error:
        assert error.hint


def test_a_block_that_lost_its_closing_tag_never_takes_the_text_after_it():
    damaged = with_block("# Shop\n", ["Use npm"]).rpartition("</")[0] + "## Written by hand\n"
    shared = with_block(with_block(damaged, ["Use yarn"]), ["Use pnpm"])
    assert shared.startswith(damaged) and lines_in(shared) == ["Use pnpm"]
