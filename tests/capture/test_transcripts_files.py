"""Files as they are really saved, grown, broken and found."""

import json
import os
import tracemalloc
from datetime import UTC, datetime

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from systems import needs_links

from troth.capture.transcripts import documents, files, find, host_folders, in_host_folder, read
from troth.model.episode import Turn
from troth.model.errors import Invalid
from troth.store.compression import zstd

AT = datetime(2026, 3, 24, 9, 30, tzinfo=UTC)
MESSAGES = [
    {"role": "user", "content": "Đã sửa → 完成", "name": "Ana", "timestamp": AT.isoformat()},
    {"role": "assistant", "content": "Done"},
]
TURNS = [Turn("user", "Đã sửa → 完成", "Ana", AT), Turn("assistant", "Done")]
LINES = [json.dumps(message, ensure_ascii=False) for message in MESSAGES]
CLEAN = "\n".join(LINES) + "\n"


def line(words, **more):
    return json.dumps({"role": "user", "content": words, **more}) + "\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.jsonl"


def save(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def texts(path, resume=None):
    return [turn.text for batch in read(path, resume) for turn in batch.turns]


def refusal(path):
    with pytest.raises(Invalid) as caught:
        list(read(path))
    return caught.value


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        "\n \n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace('"role": "user"', '"Role": " USER"'),
        json.dumps(MESSAGES),
        json.dumps(MESSAGES, indent=2),
        json.dumps({"title": "A chat", "messages": MESSAGES, "count": 2}),
        json.dumps({"meta": {"tags": []}, "messages": MESSAGES}),
        json.dumps({"messages": MESSAGES}, indent=2),
        "\n".join(json.dumps(message, indent=2) for message in MESSAGES),
    ],
)
def test_another_way_of_saving_gives_the_clean_result(path, content, windows):
    (clean,) = read(save(path, CLEAN))
    (batch,) = read(save(path, "\ufeff" + content.replace("\n", "\r\n") if windows else content))
    assert (batch.turns, batch.problems, batch.session) == (TURNS, [], clean.session)


@pytest.mark.parametrize(
    "stamp",
    ["2026-03-24 09:30", "2026-03-24T11:30+02:00", "24 March 2026 9:30", 1774344600, 1774344600000],
)
def test_any_spelling_of_a_time_is_the_same_moment(path, stamp):
    (batch,) = read(save(path, line("Hi", timestamp=stamp)))
    assert batch.turns[0].at == AT
    assert batch.turns[0].at.hour == 11 or "+02:00" not in str(stamp)  # the writer's clock is kept


@pytest.mark.parametrize("stamp", ["01/02/2026", "soon", "2026-13-01T00:00:00Z", [], 1e99])
def test_a_doubtful_time_is_reported_and_its_turn_kept(path, stamp):
    (batch,) = read(save(path, line("Hi", timestamp=stamp)))
    assert (batch.turns, [problem.line for problem in batch.problems]) == (
        [Turn("user", "Hi")],
        [1],
    )


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"role": "user", "content": "private', "JSON"),
        (b'"private"', "object"),
        (b'{"role": "user", "content": "private caf\xe9"}', "UTF-8"),
        (b'{"role": "private", "content": "Hi"}', "role"),
        (b'{"role": "user", "private": "Hi"}', "content"),
        (b'{"private":' * 100_000, "nested"),
        (b'{"private": [' + b"[]," * 2_000_000 + b"[]]}", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_without_its_text_and_the_rest_kept(path, bad, cause):
    (batch,) = read(save(path, b"\n".join([LINES[0].encode(), b"", bad, LINES[1].encode()])))
    (problem,) = batch.problems
    assert (batch.turns, problem.path, problem.line) == (TURNS, str(path), 3)
    assert cause in problem.message and "private" not in problem.message


@pytest.mark.parametrize(
    "content",
    [{"parts": ["hi"]}, [{"type": "text", "content": "hi"}], [{"text": {"value": "hi"}}]],
)
def test_words_in_an_unknown_shape_are_reported_and_an_image_is_not(path, content):
    image = line([{"type": "image_url", "image_url": {"url": "a.png"}}])
    (batch,) = read(save(path, CLEAN + line(content) + image))
    assert (batch.turns, [problem.line for problem in batch.problems]) == (TURNS, [3])


@pytest.mark.parametrize("field", ["created_at", "createdAt", "ts"])
def test_a_time_is_found_under_its_other_names(path, field):
    (batch,) = read(save(path, line("hi", **{field: AT.isoformat()})))
    assert batch.turns[0].at == AT


def test_a_broken_document_keeps_what_came_before(path):
    (batch,) = read(save(path, f"[\n{LINES[0]},\n{LINES[1][:20]}"))
    assert (batch.turns, [problem.line for problem in batch.problems]) == (TURNS[:1], [3])


def test_half_a_surrogate_pair_and_nul_do_not_reach_the_store(path):
    (batch,) = read(save(path, line("a\ud83d\0b", name="A\0na", cwd="/\udc80")))
    assert (batch.turns, batch.session.cwd) == ([Turn("user", "a?b", "Ana")], "/?")


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        ("Just a log\n", "no_turns", "JSON"),
        ("Just a log\n" * 5000, "no_turns", "JSON"),
        ('{"name": "shop"}', "no_turns", "no turn"),
        ('{"type": "session", "id": "s1"}\n', "no_turns", "no turn"),
        ('{"role": "user", "content": "café"}'.encode("cp1252"), "no_turns", "not UTF-8"),
        (CLEAN.encode("utf-16"), "encoding", "UTF-16"),
        (CLEAN.encode("utf-16-be"), "encoding", "UTF-16"),
        (b"SQLite format 3\0" + b"x" * 999, "database", "damaged"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_transcript_is_refused_with_the_cause(path, content, code, cause):
    error = refusal(save(path, content))
    assert error.code == f"transcript.{code}"
    assert cause in error.message and str(path) in error.message


def test_a_missing_file_a_folder_and_another_database_are_refused(path):
    assert refusal(path).code == "transcript.missing"
    assert refusal(path.parent).code == "transcript.not_a_file"
    apsw.Connection(str(path)).execute("CREATE TABLE notes (text)")
    assert refusal(path).code == "transcript.no_turns"


@pytest.mark.parametrize("content", ["", "\ufeff\r\n \n"])
def test_an_empty_file_yields_nothing(path, content):
    assert list(read(save(path, content))) == []


@given(st.binary(max_size=40), st.integers(0, 200), st.sampled_from([CLEAN, json.dumps(MESSAGES)]))
def test_any_bytes_give_turns_or_a_refusal(path, noise, at, content):
    save(path, content.encode()[:at] + noise + content.encode()[at:])
    try:
        assert all(words.encode() for words in texts(path))
    except Invalid as error:
        assert error.code.startswith("transcript.")


@given(st.integers(1, 40))
def test_a_document_reads_the_same_wherever_its_chunks_end(path, monkeypatch, size):
    monkeypatch.setattr(documents, "_CHUNK", size)
    content = json.dumps({"n": 1234.5e30, "messages": MESSAGES}, indent=1, ensure_ascii=False)
    (batch,) = read(save(path, content))
    assert (batch.turns, batch.problems) == (TURNS, [])


def test_a_renamed_and_grown_file_keeps_its_name_and_adds_only_what_is_new(path):
    (first,) = read(save(path, CLEAN))
    assert list(read(path, first.resume)) == []
    path = save(
        path.rename(path.with_name("other")), CLEAN + line("New") + "bad\n" + line("Torn")[:9]
    )
    (second,) = read(path, first.resume)
    assert (second.turns, second.resumed) == ([Turn("user", "New")], True)
    assert [problem.line for problem in second.problems] == [4]
    assert second.session == first.session == next(read(path)).session


def test_the_same_opening_words_in_another_project_are_another_session(path):
    names = {next(read(save(path, line("Hi", cwd=cwd)))).session.name for cwd in ("/a", "/b")}
    assert len(names) == 2


@pytest.mark.parametrize("after", [["B"], ["B", "A"], ["B", "A", "C"]])
def test_a_rewritten_file_is_read_from_its_start(path, after):
    (first,) = read(save(path, line("A") + line("B")))
    os.utime(save(path, "".join(map(line, after))), (1, 1))
    (second,) = read(path, first.resume)
    assert ([turn.text for turn in second.turns], second.resumed) == (after, False)


def test_a_bookmark_that_makes_no_sense_means_the_start(path):
    assert len(texts(save(path, CLEAN), "nonsense")) == 2


def test_resuming_decodes_only_the_new_lines(path, monkeypatch):
    history = "".join(line(str(n)) for n in range(4500))
    batches = list(read(save(path, history)))
    assert [len(batch.turns) for batch in batches] == [2000, 2000, 500]
    assert texts(path, batches[1].resume) == [str(n) for n in range(4000, 4500)]
    decoded = []
    monkeypatch.setattr(files, "decode", lambda data: decoded.append(data) or json.loads(data))
    assert texts(save(path, history + line("New")), batches[-1].resume) == ["New"]
    assert len(decoded) == 1


def peak_megabytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("start", "end"), [("", ""), ("[", "]")])
def test_memory_does_not_grow_with_the_file(path, start, end):
    save(path, start + line("x" * 50_000) * 800 + end)
    sizes = []
    assert peak_megabytes(lambda: sizes.extend(len(batch.turns) for batch in read(path))) < 15
    assert sum(sizes) == 800


def test_a_line_over_the_limit_is_skipped_under_a_memory_cap(path):
    save(path, zstd.compress(b"x" * 2**20) * 400 + zstd.compress(b"\n" + CLEAN.encode()))
    batches = []
    assert peak_megabytes(lambda: batches.extend(read(path))) < 200
    assert batches[0].turns == TURNS and "limit" in batches[0].problems[0].message


def test_a_folder_gives_its_transcripts_and_no_side_files(user_home):
    wanted = [
        ".claude/projects/p/s.jsonl",
        ".claude/projects/p/s/subagents/agent-1.jsonl",
        ".codex/sessions/a.jsonl",
        ".codex/sessions/b.jsonl.zst",
        ".gemini/tmp/p/chats/session-1.jsonl",
        ".gemini/tmp/p/chats/session-2.json",
        "exports/chat.json",
    ]
    others = [
        ".claude/projects/p/s.superseded-1.jsonl",
        ".claude/projects/p/s/tool-results/out.jsonl",
        ".claude/projects/p/memory/notes.md",
        ".codex/history.jsonl",
        ".codex/sessions/a.jsonl.zst",
        ".gemini/tmp/p/chats/session-1.json",
        ".gemini/tmp/p/logs.json",
    ]
    for name in wanted + others:
        (user_home / name).parent.mkdir(parents=True, exist_ok=True)
        (user_home / name).touch()
    assert list(find([user_home])) == [user_home / name for name in wanted]
    assert list(find([user_home / others[0]])) == [user_home / others[0]]


@needs_links
def test_a_hosts_folder_follows_its_setting_and_real_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (folder,) = host_folders()["claude-code"]
    folder.mkdir(parents=True)
    (folder / "out.jsonl").symlink_to(tmp_path / "outside.jsonl")
    (tmp_path / "in").symlink_to(folder)
    assert folder == tmp_path / "claude/projects"
    assert in_host_folder(folder / "s.jsonl") and in_host_folder(tmp_path / "in/s.jsonl")
    for outside in ("out.jsonl", "../s.jsonl", "../projects-old/s.jsonl"):
        assert not in_host_folder(folder / outside)
