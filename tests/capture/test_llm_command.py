import pytest

from troth.capture.llm.command import Command, parse_line
from troth.model.errors import Invalid


@pytest.mark.parametrize(
    ("platform", "line", "program"),
    [
        ("win32", r"C:\tools\agent.exe -p", r"C:\tools\agent.exe"),
        ("win32", r'"C:\Program Files\agent.exe" -p', r"C:\Program Files\agent.exe"),
        ("linux", r"/my\ tools/agent -p", "/my tools/agent"),
    ],
)
def test_a_backslash_is_part_of_a_path_on_windows(platform, line, program, monkeypatch):
    sought = []
    with monkeypatch.context() as patch, pytest.raises(Invalid):
        patch.setattr("sys.platform", platform)
        patch.setattr("troth.capture.llm.command.find_program", sought.append)
        Command(parse_line(line), 1)
    assert sought == [program]
