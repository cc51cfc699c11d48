"""Arguments that are empty, mistyped or past the end get an answer that says so."""

import pytest

from troth.cli.output import trigger_words
from troth.model.memory import Trigger


@pytest.mark.parametrize("command", ["import", "export", "backup", "ingest", "session-sync"])
def test_an_empty_path_is_not_taken_for_the_current_folder(cli, command):
    ran = cli(command, "", "--yes")
    assert ran.status == 2 and "is empty" in ran.err


@pytest.mark.parametrize("command", [["sessions", "--limit"], ["session", "s", "--from"]])
def test_a_word_in_place_of_a_number_is_named(cli, command):
    assert "'ten' is not a valid whole number" in cli(*command, "ten").err


def test_an_offset_past_the_end_says_how_long_the_list_is(cli):
    cli("remember", "We deploy on Tuesdays")
    assert "It has 1." in cli("learnings", "--offset", 5).out


def test_a_timeline_with_no_match_speaks_of_no_date(cli):
    assert "Nothing like that has happened" in cli("timeline", "--person", "nobody").out


def test_a_sure_lesson_says_that_it_stops_its_command_once():
    assert (
        trigger_words(Trigger(commands=("cat -A",), sure=True)) == "Stops `cat -A` once a session"
    )


def test_the_extractors_tags_make_no_heading_in_a_memory_folder(cli, tmp_path):
    cli("remember", "Update the changelog", "--kind", "preference", "--tag", "habit")
    cli("init", "--root", tmp_path / "folder")
    assert "### Preferences" in (tmp_path / "folder" / "MEMORY.md").read_text()
