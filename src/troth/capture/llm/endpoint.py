"""A model behind an OpenAI-compatible address."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import msgspec

from troth.capture.llm.model import Busy, Question, Reply
from troth.capture.transcripts.reader import texts_of
from troth.capture.transcripts.records import Record, dig, number, records_in
from troth.model.errors import Invalid, Unavailable

_OVERFLOW = re.compile(
    r"context[ _-](?:length|size|window)|maximum context|too many tokens|prompt is too long"
    r"|reduce the length|maximum number of tokens|max_model_len"
)
_THROTTLED = re.compile(r"rate[ _-]?limit|throttl|please wait")
_FILTERED = re.compile(r"content_filter|content_policy|flagged_input")
_FORMAT = re.compile(r"response_format|json_schema|json_object|structured output|grammar")
_FORMATS = ("json_schema", "json_object", None)

# No tokenizer makes fewer tokens of ordinary text than this finds pieces in it.
_PIECE = re.compile(r"[A-Za-z0-9]+|[^\x00-\x7f]{1,6}")
_WINDOWS = [2**power for power in range(10, 21)]
_WORTH_HALVING = 2000  # characters of data


class Endpoint:
    def __init__(self, address: str, key: str, model: str, timeout: float) -> None:
        try:
            url = httpx2.URL(address)
            if url.scheme not in ("http", "https") or not url.host:
                raise httpx2.InvalidURL("")
        except httpx2.InvalidURL as error:
            raise Invalid(
                "settings.invalid",
                "LLM_ENDPOINT is not an address.",
                "Write it as https://api.openai.com/v1 or http://127.0.0.1:11434/v1.",
            ) from error
        if not (key.isascii() and key.isprintable()):
            raise Invalid("settings.invalid", "LLM_API_KEY is not a key.", "Copy it again.")
        base = url.path.rstrip("/").removesuffix("/chat/completions") if url.path != "/" else "/v1"
        self._url = url.copy_with(path=f"{base}/chat/completions")
        self._model, self._timeout = model, timeout
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None),
            trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),  # never through a proxy
            verify=url.scheme == "https",  # loading certificates takes longer than a local call
        )
        # Whether it takes a reasoning effort, which these models do not, and which of `_FORMATS`.
        self._accepted = not model.startswith(("gpt-3", "gpt-4")), 0

    def send(self, question: Question) -> Reply:
        """An option that the endpoint turns down is left out, in this call and the later ones."""
        reasons, format = self._accepted
        while True:
            status, headers, body = self._post(self._request(question, reasons, format))
            if status == 200:
                completion, choice = _decode(body)
                if (status := _status(completion, choice)) == 200:
                    self._accepted = reasons, format
                    return _reply(completion.get("usage"), choice, question)
            said = body[:4000].decode(errors="replace").lower()
            failure, named = self._failure(status, headers, said), _FORMAT.search(said)
            blames_format = status in (500, 501) and named and isinstance(failure, Busy)
            if failure.code != "llm.rejected" and not blames_format:
                raise failure
            if reasons and question.effort and not (named and _FORMATS[format]):
                reasons = False
            elif _FORMATS[format]:
                format += 1
            else:
                raise failure

    def close(self) -> None:
        self._client.close()

    def _request(self, question: Question, reasons: bool, format: int) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": self._model,
            "messages": [
                {"role": "system", "content": question.instructions},
                {"role": "user", "content": question.data},
            ],
        }
        if reasons and question.effort:
            request["reasoning_effort"] = question.effort
        if kind := _FORMATS[format]:
            described = {"name": "answer", "strict": True, "schema": question.schema}
            request["response_format"] = {"type": kind} | ({} if format else {kind: described})
        return request

    def _post(self, request: dict[str, Any]) -> tuple[int, httpx2.Headers, bytes]:
        deadline, body = time.monotonic() + self._timeout, bytearray()
        try:
            with self._client.stream("POST", self._url, json=request) as response:
                for part in response.iter_bytes():
                    body += part
                    if time.monotonic() > deadline:  # httpx times each read, and not the whole
                        raise httpx2.ReadTimeout("")
                return response.status_code, response.headers, bytes(body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Unavailable(
                "llm.unreachable",
                f"The endpoint at {self._url.host} cannot be reached.",
                "Check LLM_ENDPOINT, and that its server is running.",
            ) from error
        except httpx2.HTTPError as error:
            late = isinstance(error, httpx2.TimeoutException)
            raise Unavailable(
                "llm.timeout" if late else "llm.busy",
                f"The endpoint {'took too long' if late else 'broke off its answer'}.",
                "Run it again, or raise LLM_TIMEOUT_SECONDS.",
            ) from error

    def _failure(self, status: int, headers: httpx2.Headers, said: str) -> Unavailable:
        """No message quotes what the endpoint said, which may repeat the key or the session."""
        # A rate limit may speak of tokens too. Waiting cures it, unless one request exceeds it.
        is_rate_limit = status == 429 or _THROTTLED.search(said)
        too_large = status == 413 or "request too large" in said
        if too_large or (_OVERFLOW.search(said) and not is_rate_limit):
            return _overflow("The text is too long for the model.")
        if _FILTERED.search(said) and status in (400, 403):
            return _declined()
        if status == 402 or "insufficient_quota" in said:
            message = f"The account at {self._url.host} has run out of credit."
            return Unavailable("llm.refused", message, "Add credit, or use another LLM_API_KEY.")
        message = f"The endpoint at {self._url.host} answered HTTP {status}."
        if status in (408, 409, 429) or status >= 500:
            busy = Busy("llm.busy", message, "Run it again later.")
            busy.retry_after = _seconds(headers.get("Retry-After", "").strip())
            return busy
        code = "llm.rejected" if status in (400, 422) else "llm.refused"
        return Unavailable(code, message, "Check LLM_ENDPOINT, LLM_API_KEY and LLM_MODEL.")


def _decode(body: bytes) -> tuple[Record, object]:
    """A completion, and its first choice."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        completion = msgspec.json.decode(body, type=Record)
        choices = records_in(completion.get("choices"))
        if choices or completion.get("error"):
            return completion, choices[0] if choices else None
    raise Unavailable(
        "llm.bad_answer",
        "The endpoint answered with something other than a chat completion.",
        "Check that LLM_ENDPOINT is the API's address, and that your account can use it.",
    )


def _status(completion: Record, choice: object) -> int:
    """A gateway such as OpenRouter sends 200 first, and puts a later failure in the body."""
    error = completion.get("error") or dig(choice, "error")
    if not error and dig(choice, "finish_reason") != "error":
        return 200
    code = str(dig(error, "code"))
    return int(code) if re.fullmatch(r"[45]\d\d", code) else 502


def _reply(usage: object, choice: object, question: Question) -> Reply:
    text = "".join(texts_of(dig(choice, "message", "content")))
    read, written = (int(number(dig(usage, f"{n}_tokens"))) for n in ("prompt", "completion"))
    ending, failure = dig(choice, "finish_reason"), None
    if _was_cut(question, read):
        failure = _overflow(f"The endpoint read only {read:,} tokens of the prompt.")
    elif dig(choice, "message", "refusal") or ending == "content_filter":
        failure = _declined()
    elif ending in ("length", "model_length"):
        # Less text leaves more room for the answer. With little text, the model only rambled.
        failure = _overflow("The model ran out of room before it finished its answer.")
        if len(question.data) < _WORTH_HALVING:
            failure = Unavailable("llm.bad_answer", failure.message, "Choose another model.")
    return Reply(text, min(max(read + written, 0), 10**9), failure)


def _was_cut(question: Question, read: int) -> bool:
    """Whether the endpoint dropped part of the prompt, going by how many tokens it says it read.

    Ollama cuts a long prompt to its context length, or to half of that plus a few tokens, and
    reports no error. A count below any context length is a cache's or a proxy's, and says nothing.
    """
    if any(-2 <= read - window <= 5 for window in _WINDOWS):
        return True
    return 1000 <= read < len(_PIECE.findall(f"{question.instructions} {question.data}"))


def _overflow(message: str) -> Unavailable:
    hint = "Raise its context length (OLLAMA_CONTEXT_LENGTH in Ollama), or choose a larger model."
    return Unavailable("llm.overflow", message, hint)


def _declined() -> Unavailable:
    message = "The model or its content filter declined to read this text."
    return Unavailable("llm.declined", message, "Choose another model, or none to use rules.")


def _seconds(retry_after: str) -> float:
    """It is a number of seconds, or a date. A day is the longest that is believed."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        if retry_after[:1].isdigit():
            seconds = float(retry_after)
        else:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(seconds, 86400)
