"""What real model services document doing, and that no session counts as read because of it."""

import json
import shlex

import pytest
from scripted_model import Http, completion, quoting, reading
from systems import needs_sh

RULES = ["We always use pnpm here.", "We deploy on Tuesdays."]
RULE = RULES[0]
ANSWER = json.dumps(reading({"turn": 0, "quote": RULE, "text": RULE}))
DRAFT = json.dumps(reading())
LONG = [f"Look at the worker number {n} again. " * 10 for n in range(60)]


def inbox(memory):
    return sorted(proposal.text for proposal in memory.inbox())


def size(request):
    return sum(len(message["content"]) for message in request.json["messages"]) // 4


@pytest.mark.parametrize(("window", "kept"), [(4096, 4096), (4096, 2050), (3000, 1502)])
def test_a_prompt_that_was_cut_without_an_error_is_sent_again_in_parts(
    memory, talk, model, window, kept
):
    def ollama(request):
        if size(request) > window:
            return completion(DRAFT, read=kept)
        return completion(quoting(request), read=size(request))

    model.answer = ollama
    talk(RULES[0], *LONG, RULES[1])
    assert memory.extract().sessions == 1
    assert size(model.requests[0]) > window and inbox(memory) == RULES


@pytest.mark.parametrize("count", [lambda tokens: int(tokens * 0.8), lambda _: 1, lambda _: None])
def test_a_frugal_tokenizer_or_a_cache_is_not_taken_for_a_cut(memory, talk, model, count):
    model.answer = lambda request: completion(quoting(request), read=count(size(request)))
    talk(RULE, *LONG)
    assert memory.extract(llm_input_tokens=20_000).calls == 1


@pytest.mark.parametrize(
    "thinking",
    [f"I might say {DRAFT}, but no.</think>", f"<think>{DRAFT}</think>", "{x} " * 50 + "</think>"],
)
def test_the_answer_is_what_follows_the_reasoning(memory, talk, model, thinking):
    model.script = [f"{thinking}\n\n{ANSWER}"]
    talk(RULE)
    assert memory.extract().calls == 1 and inbox(memory) == [RULE]


@pytest.mark.parametrize("thinking", ["", "Let me see.</think>"])
def test_an_answer_may_quote_the_closing_tag(memory, talk, model, thinking):
    rule = "We always strip </think> from the logs."
    model.script = [thinking + json.dumps(reading({"turn": 0, "quote": rule, "text": rule}))]
    talk(rule)
    assert memory.extract().calls == 1 and inbox(memory) == [rule]


@pytest.mark.parametrize(
    ("answer", "code", "calls"),
    [
        (f"Perhaps {DRAFT}</think>", "llm.bad_answer", 4),
        (f"<think>Perhaps {DRAFT}", "llm.bad_answer", 4),
        (completion(f"Perhaps {DRAFT} or", finish_reason="length"), "llm.bad_answer", 4),
        (completion(None, refusal="I cannot help."), "llm.declined", 1),
        (completion(DRAFT, finish_reason="content_filter"), "llm.declined", 1),
        (Http(400, '{"error": {"code": "content_filter"}}'), "llm.declined", 1),
        (completion(DRAFT, finish_reason="error"), "llm.busy", 4),
        (completion(DRAFT, error={"code": 503, "message": "down"}), "llm.busy", 4),
        (Http(200, '{"error": "model runner stopped"}'), "llm.busy", 4),
        (Http(200, '{"error": {"code": 401, "message": "no"}}'), "llm.refused", 1),
        (Http(429, '{"error": {"code": "insufficient_quota"}}'), "llm.refused", 1),
    ],
)
def test_an_unusable_answer_leaves_the_session_unread(memory, talk, model, answer, code, calls):
    talk(RULE)
    model.answer = answer
    result = memory.extract()
    assert ([failure.code for failure in result.failed], result.calls) == ([code], calls)
    model.answer = quoting
    assert memory.extract().sessions == 1 and inbox(memory) == [RULE]


@pytest.mark.parametrize(
    ("fault", "smaller"),
    [
        (Http(429, '{"message": "Too many tokens, please wait before trying again."}'), False),
        (Http(200, '{"error": {"code": 429, "message": "too many tokens"}}'), False),
        (Http(429, '{"error": {"message": "Request too large on tokens per min"}}'), True),
        (Http(200, '{"error": {"code": 400, "message": "maximum context length"}}'), True),
        (completion(DRAFT, finish_reason="length"), True),
    ],
)
def test_less_is_sent_only_where_waiting_would_not_help(memory, talk, model, fault, smaller):
    talk(RULE, *LONG)
    model.script = [fault]
    assert memory.extract().sessions == 1 and inbox(memory) == [RULE]
    assert (size(model.requests[1]) < size(model.requests[0])) == smaller


@pytest.mark.parametrize("stream", ["", ">&2"])
@needs_sh
def test_a_failed_command_gives_its_reason_and_no_secret_or_session_text(talk, cli, stream):
    talk(RULE)
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    script = rf"(printf '\033[31mNot logged in\033[0m with {token}\n'; cat) {stream}; exit 3"
    ran = cli("extract", "--llm-command", shlex.join(["sh", "-c", script]))
    said = " ".join(ran.err.split())
    assert ran.status == 1 and "status 3" in said and "Not logged in with" in said
    assert token not in said and "pnpm" not in said
