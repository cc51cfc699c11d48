"""Whatever an endpoint or a command does, nothing is lost, doubled or leaked."""

import itertools
import json
import os
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from scripted_model import Http, quoting, reading
from systems import needs_sh

import troth
from troth.client import Plumbing
from troth.ops.sessions import jobs

RULE = "We always use pnpm here."
RULES = [RULE, "We deploy on Tuesdays.", "We write commit messages in English."]


def inbox(memory):
    return sorted(proposal.text for proposal in memory.inbox())


@pytest.fixture
def apart(memory, talk):
    """Stores each text as a session in a project of its own, so that each takes a call."""
    names = itertools.count()

    def add(*texts):
        for text in texts:
            talk(text, workarea=memory.create_workarea(f"p{next(names)}").path)

    return add


@pytest.mark.parametrize(
    "fault",
    [Http(429), Http(500), Http(503), Http(200, "<html>"), '{"memories": [{"turn": 0}, {"qu', ""],
)
def test_a_passing_fault_is_retried_and_the_memory_stored_once(memory, talk, model, fault):
    talk(RULE)
    model.script = [fault, fault]
    result = memory.extract()
    assert (result.calls, result.failed, inbox(memory)) == (3, [], [RULE])


def test_null_fields_and_content_in_parts_are_understood(memory, apart, model):
    found = {"turn": None, "quote": RULE, "text": None, "kind": None}
    parts = [{"type": "thinking"}, {"type": "text", "text": json.dumps(reading(found))}]
    apart(RULE, "Hello there")
    model.script = [Http(200, json.dumps({"choices": [{"message": {"content": parts}}]}))]
    model.answer = {"memories": None}
    result = memory.extract(extraction_max_concurrent=1)
    assert (result.calls, result.failed, inbox(memory)) == (2, [], [RULE])


def test_a_web_page_for_an_answer_is_blamed_on_the_address(memory, talk, model):
    talk(RULE)
    model.answer = Http(200, "<html>")
    assert "LLM_ENDPOINT" in memory.extract().failed[0].message


def test_a_call_that_takes_too_long_is_given_up_and_retried(memory, talk, model):
    talk(RULE)
    over = threading.Event()
    model.script = [lambda request: over.wait(60) and reading()]
    result = memory.extract(llm_timeout_seconds=1)
    over.set()
    assert result.calls >= 2 and inbox(memory) == [RULE]


def test_cut_off_json_fails_the_job_visibly_and_a_later_run_stores_it_once(
    memory, talk, model, cli
):
    talk(RULE)
    model.answer = '{"memories": [{"turn": 0, "quote": "We always use'
    ran = cli("extract", "--json")
    assert (ran.status, ran.json["error"]["code"]) == (1, "llm.bad_answer")
    assert "1 failed (llm.bad_answer)" in cli("status").out
    assert [turn.text for turn in memory.search_sessions("pnpm", mode="keyword")] == [RULE]
    model.answer = quoting
    assert cli("extract").status == cli("extract").status == 0
    assert inbox(memory) == [RULE]
    assert (memory.status().jobs.failed, memory.status().jobs.waiting) == (0, 0)


def test_retry_after_is_waited_for(memory, talk, model):
    talk(RULE)
    model.script = [Http(429, headers=[("Retry-After", "0.4")])]
    memory.extract()
    assert model.requests[1].at - model.requests[0].at >= 0.4


@pytest.mark.parametrize(
    "pause", [lambda: "3600", lambda: formatdate(time.time() + 3600, usegmt=True)]
)
def test_a_long_retry_after_ends_the_run_and_binds_the_next(memory, talk, model, pause):
    talk(RULE)
    model.script = [Http(429, headers=[("Retry-After", pause())])]
    for result in (memory.extract(), memory.extract()):
        assert (result.waiting, result.failed) == (1, []) and "pause" in result.stopped
    assert len(model.requests) == 1


@pytest.mark.parametrize("status", [401, 404, 307])
def test_a_refusal_is_not_tried_on_every_session_and_repeats_no_key(apart, model, cli, status):
    apart(*RULES)
    model.answer = Http(status, "bad key sk-mine", [("Location", f"{model.url}/elsewhere")])
    ran = cli("extract", "--llm-api-key", "sk-mine", "--extraction-max-concurrent", 1)
    assert (ran.status, len(model.requests)) == (1, 1)
    assert model.requests[0].authorization == "Bearer sk-mine"
    assert f"HTTP {status}" in ran.err and "sk-mine" not in ran.out + ran.err


def test_a_run_gives_up_after_ten_failures_and_the_next_starts_with_the_rest(memory, apart, model):
    apart(*(f"Poison {n}" for n in range(10)), RULE)
    model.answer = lambda request: Http(500) if "Poison" in request.raw else quoting(request)
    first = memory.extract(extraction_max_concurrent=1)
    assert (len(first.failed), first.waiting) == (10, 1)
    assert memory.extract(extraction_max_concurrent=1).proposed == 1


def test_one_session_that_fails_does_not_keep_its_batch_from_being_read(memory, talk, model):
    for text in (RULES[0], "Poison", *RULES[1:]):
        talk(text)
    model.answer = lambda request: Http(500) if "Poison" in request.raw else quoting(request)
    result = memory.extract()
    assert [failure.session for failure in result.failed] == ["s1"]
    assert (result.sessions, inbox(memory)) == (3, sorted(RULES))


def test_an_overflow_shrinks_the_batch_until_every_word_is_read(memory, talk, model):
    long = " ".join(f"Then change line {n} of the page." for n in range(200))
    talk(RULES[0], long, RULES[1])
    read = []

    def answer(request):
        if len(request.json["messages"][1]["content"]) > 2000:
            return Http(400, '{"error": {"code": "context_length_exceeded"}}')
        read.extend(turn["text"] for turn in request.turns)
        return quoting(request)

    model.answer = answer
    assert memory.extract().sessions == 1
    assert "".join(read) == RULES[0] + long + RULES[1]
    assert inbox(memory) == sorted(RULES[:2])


def test_a_model_that_always_overflows_fails_the_job(memory, talk, model):
    talk("Change the page again. " * 200)
    model.answer = Http(413)
    assert [failure.code for failure in memory.extract().failed] == ["llm.overflow"]


@pytest.mark.parametrize("named", [True, False])
def test_options_are_sent_only_where_they_are_accepted(memory, apart, model, named):
    def answer(request):
        refused = [name for name in ("response_format", "reasoning_effort") if name in request.json]
        return Http(400, refused[0] * named) if refused else quoting(request)

    model.answer = answer
    apart(*RULES[:2])
    assert memory.extract(llm_model="local", extraction_max_concurrent=1).proposed == 2
    first = model.requests[0].json
    assert (first["reasoning_effort"], first["response_format"]["type"]) == ("low", "json_schema")
    assert len(model.requests) == 5  # three refusals, and none for the second session


def test_no_secret_is_in_any_request(open_troth, model, monkeypatch):
    secrets = ["fake-pw-7731", "ghp_" + "a1B2c3D4e5F6" * 3]
    monkeypatch.setenv("SECRET_REDACTION_ENABLED", "false")
    careless = open_troth()
    careless.add_session("old", [troth.Turn("user", f"DB_PASSWORD={secrets[0]}")])
    careless.remember(f"The token is {secrets[1]}")
    monkeypatch.delenv("SECRET_REDACTION_ENABLED")
    memory = open_troth()
    memory.add_session("new", [troth.Turn("user", f"We push with {secrets[1]} always.")])
    memory.remember("The password lives in the vault")
    memory.extract()
    memory.consolidate()
    sent = "".join(request.raw for request in model.requests)
    assert len(model.requests) == 2 and "DB_PASSWORD" in sent and "lives in the vault" in sent
    assert not any(secret in sent for secret in secrets)


def test_a_killed_run_is_resumed_with_nothing_lost_or_doubled(memory, talk, model, troth_command):
    filler = "Work on it a bit. " * 30
    talk(RULES[0], filler, filler, RULES[1], filler, filler, RULES[2])
    reached, over = threading.Event(), threading.Event()
    model.script = [quoting, lambda request: reached.set() or (over.wait(60) and reading())]
    with subprocess.Popen([troth_command, "extract", "--llm-input-tokens", "200"]) as process:
        assert reached.wait(60)
        assert memory.extract().waiting == 1  # a living worker keeps its job
        process.kill()
    over.set()
    assert inbox(memory) == RULES[:1]
    assert memory.extract().sessions == 1
    assert inbox(memory) == sorted(RULES)
    assert all(len(proposal.evidence) == 1 for proposal in memory.inbox())
    assert sum(turn["text"] == RULES[0] for r in model.requests for turn in r.turns) == 1


def test_a_silent_worker_loses_its_job_and_cannot_finish_it(memory, talk, model, monkeypatch):
    talk(RULE)
    [job] = Plumbing(memory).pending_jobs()
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "LEASE_SECONDS", 0)
        assert Plumbing(memory).lease_job(job.no, "elsewhere").taken
    batch = Plumbing(memory).next_batch([job.no], "elsewhere", 1000)
    assert memory.extract().proposed == 1
    with pytest.raises(troth.TrothError, match="no longer"):
        Plumbing(memory).store_reading("elsewhere", batch.key, reading(), {})


def test_nobody_leases_or_reads_anothers_session(memory, talk, member):
    talk(RULE)
    [job], bob = Plumbing(memory).pending_jobs(), member("bob")
    Plumbing(memory).lease_job(job.no, "w")
    assert Plumbing(bob).pending_jobs() == [] and not Plumbing(bob).lease_job(job.no, "w").taken
    with pytest.raises(troth.TrothError):
        Plumbing(bob).next_batch([job.no], "w", 1000)


def test_a_worker_cannot_quote_anothers_turn_by_its_number(memory, talk, member):
    talk(RULE)
    [job], bob = Plumbing(memory).pending_jobs(), member("bob")
    Plumbing(memory).lease_job(job.no, "w")
    theirs = Plumbing(memory).next_batch([job.no], "w", 1000).key
    bob.add_session("b", [troth.Turn("user", "Hello there")])
    [own] = Plumbing(bob).pending_jobs()
    Plumbing(bob).lease_job(own.no, "w")
    key = Plumbing(bob).next_batch([own.no], "w", 1000).key
    key.turns = theirs.turns
    stored = Plumbing(bob).store_reading("w", key, reading({"turn": 0, "quote": RULE}), {})
    assert (stored.dropped, bob.inbox().total) == (1, 0)


def test_workers_share_the_jobs_and_a_second_run_makes_no_call(open_troth, apart, model):
    apart(*(f"We run service{n} on port {8000 + n}." for n in range(12)))
    model.latency = 0.05
    with ThreadPoolExecutor() as pool:
        results = [*pool.map(lambda memory: memory.extract(), [open_troth(), open_troth()])]
    assert sum(result.sessions for result in results) == len(model.requests) == 12
    assert open_troth().extract().calls == 0 and len(model.requests) == 12


def test_projects_are_read_eight_at_once(memory, apart, model):
    together = threading.Barrier(8, timeout=30)
    model.answer = lambda request: reading() if together.wait() >= 0 else None
    apart(*(f"Hello {n}" for n in range(8)))
    assert memory.extract().calls == 8


def test_a_budget_stops_the_run_and_the_rest_shows_as_waiting(memory, apart, model, cli):
    apart(*(f"Look at ticket {n}" for n in range(50)))
    memory.extract_sessions()  # as the hook does: it never calls a model
    assert not model.requests
    ran = cli("extract", "--llm-budget-calls", 3, "--json")
    assert (ran.status, ran.json["waiting"], len(model.requests)) == (0, 47, 3)
    counts = cli("status", "--json").json["jobs"]
    assert [counts[n] for n in ("waiting", "running", "failed", "tokens")] == [47, 0, 0, 3 * 750]
    assert 0 < memory.extract(llm_budget_tokens=2000).tokens <= 2000


def test_a_dry_run_estimates_and_calls_nothing(memory, talk, model):
    for n in range(30):
        asked = f"Look at the page {n} again. " * 20
        talk(RULE, ("assistant", "word " * 8000), ("tool", "x" * 100_000), asked)
    estimate = memory.extract(dry_run=True)
    assert not model.requests and not inbox(memory)
    memory.extract()
    sent = sum(len(m["content"]) for r in model.requests for m in r.json["messages"]) / 4
    assert estimate.calls == len(model.requests)
    assert sent <= estimate.tokens <= 1.5 * sent  # it allows for the answers too


def script(tmp_path, text):
    (tmp_path / "my model.py").write_text(text)
    return f'"{sys.executable}" "{tmp_path / "my model.py"}"'


def test_a_command_gets_the_prompt_as_data_and_its_session_is_never_captured(
    memory, talk, tmp_path
):
    talk(RULE, f"$(touch {tmp_path}/ran)")
    answer = json.dumps(reading({"turn": 0, "quote": RULE, "text": RULE}))
    command = script(
        tmp_path,
        "import json, os, sys\n"
        "assert os.environ['TROTH_EXTRACTING'] == '1' and not os.listdir()\n"
        f"with open({str(tmp_path / 'own.jsonl')!r}, 'w') as file:\n"
        "    for text in (sys.stdin.read(), 'We never commit on Sundays.'):\n"
        "        print(json.dumps({'role': 'user', 'content': text}), file=file)\n"
        f"print('Here it is:\\n```json\\n' + {answer!r} + '\\n```')\n",
    )
    assert memory.extract(llm_command=command).proposed == 1
    assert memory.extract(tmp_path / "own.jsonl").synced.turns == 0
    assert inbox(memory) == [RULE] and not (tmp_path / "ran").exists()


@needs_sh
def test_a_command_that_hangs_is_killed_with_its_children(memory, talk, tmp_path, monkeypatch):
    monkeypatch.setattr("troth.capture.llm.model.ATTEMPTS", 1)
    talk(RULE)
    os.mkfifo(alive := tmp_path / "alive")
    listener = os.open(alive, os.O_RDONLY | os.O_NONBLOCK)
    child = f"(echo up; exec sleep 600) > {shlex.quote(str(alive))} & wait"
    result = memory.extract(llm_command=shlex.join(["sh", "-c", child]), llm_timeout_seconds=1)
    assert [failure.code for failure in result.failed] == ["llm.timeout"]
    os.set_blocking(listener, True)
    with open(listener) as pipe:
        assert pipe.read() == "up\n"  # the pipe ends only once its last writer has


def test_a_flag_beats_the_environment_which_beats_the_config(talk, model, home, cli, monkeypatch):
    monkeypatch.delenv("LLM_ENDPOINT")
    (home / "config.toml").write_text(f'llm_endpoint = "{model.url}/"\nLLM_MODEL = "filed"\n')
    for flags in ([], [], ["--llm-model", "flagged"]):
        talk(RULE)
        cli("extract", *flags)
        monkeypatch.setenv("LLM_MODEL", "set")
    assert [request.json["model"] for request in model.requests] == ["filed", "set", "flagged"]
    assert {request.path for request in model.requests} == {"/v1/chat/completions"}


@pytest.mark.parametrize(
    "flags",
    [
        ("--extraction-max-concurrent", "0"),
        ("--max-phase2-inputs", "many"),
        ("--llm-timeout-seconds", "nan"),
        ("--llm-endpoint", "localhost:11434"),
        ("--llm-command", "no-such-program -p"),
        ("--llm-command", "sh 'open"),
    ],
)
def test_a_wrong_setting_is_named(cli, flags):
    error = cli("extract", *flags, "--json").json["error"]
    assert flags[0][2:].upper().replace("-", "_") in error["message"]
