"""Codex: bare items (2025), items doubled by events (legacy), and paginated events."""

import re
from collections.abc import Iterator

from troth.capture.redact import redact
from troth.capture.transcripts import tools
from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, digest, string
from troth.model.episode import Role, Turn
from troth.model.workarea import without_credentials

_EXIT = re.compile(r"(?m)^(?:Exit code: |Process exited with code )(-?\d{1,10})$")
_DECLINED = re.compile(
    r"(?:(?:exec command|patch) rejected|(?:Wall time: .{1,20}\n)?aborted) by user"
)
_FAILED = ("apply_patch verification failed", "failed in sandbox", "execution error")
_NOTE = "user_note: "
_REQUEST = "## My request for Codex:"


class Codex(Reader):
    started: str | None = None
    first_ordinal: int = 0
    asking: str | None = None  # the id of the latest call that put a question to the person
    has_prompt_events: bool = False
    script: str | None = None  # the id of the latest call of `exec`, whose code calls other tools
    script_ran_tools: bool = False
    unpaired: list[str] = []  # noqa: RUF012

    def time(self, entry: Record) -> object:
        return entry.get("timestamp", self.started)  # the oldest files date only their header

    def read(self, entry: Record) -> None:
        payload = entry.get("payload", entry)
        if not isinstance(payload, dict):
            return
        match entry:
            case {"type": "session_meta"}:
                self._header(payload)
            case {"id": str()} if "type" not in entry:
                self._header(entry)
                self.started = string(entry.get("timestamp"))
            case {"ordinal": int(ordinal)} if ordinal < self.first_ordinal:
                pass  # the parent's history
            case {"metadata": {"compaction_output": True}}:
                pass  # a summary of the turns above
            case {"type": "turn_context"}:
                self.cwd = self.cwd or string(payload.get("cwd"))
            case {"type": "event_msg"}:
                self._event(payload)
            case _ if payload is entry or entry.get("type") == "response_item":
                self._item(payload)

    def own_words(self, text: str) -> str:
        text = super().own_words(text)
        _, found, request = text.partition(_REQUEST)
        return super().own_words(request) if found else text

    def _header(self, meta: Record) -> None:
        self.note_parent(meta.get("forked_from_id"))
        if self.name:  # a fork repeats its parent's header
            return
        self.name, self.cwd = string(meta.get("id")), string(meta.get("cwd"))
        self.note_branch(dig(meta, "git", "branch"))
        if remote := string(dig(meta, "git", "repository_url")):
            self.remote = redact(without_credentials(remote))
        self.delegated = dig(meta, "source", "subagent") is not None
        if self.delegated:
            spawn = dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
            self.started_by = string(meta.get("parent_thread_id") or spawn)
        if isinstance(ordinal := meta.get("subagent_history_start_ordinal"), int):
            self.first_ordinal = min(max(ordinal, 0), 1 << 60)

    def _event(self, event: Record) -> None:
        match event:
            case {"type": "user_message", "kind": "user_instructions" | "environment_context"}:
                pass
            case {"type": "turn_aborted", "reason": "interrupted"}:
                self.stopped = self.stopped or "interruption"
            case {"type": "user_message" | "agent_message" as kind, "message": content}:
                self._spoken(kind == "user_message", content)
            case {"type": "item_completed", "item": dict(item)}:
                if item.get("type") in ("UserMessage", "AgentMessage") and "content" in item:
                    self._spoken(item["type"] == "UserMessage", item["content"])
                elif (id := string(item.get("id"))) and id.startswith("exec-"):
                    self._from_script(id, item)

    def _spoken(self, by_user: bool, content: object) -> None:
        self.has_prompt_events |= by_user
        self._once("user" if by_user else "assistant", texts_of(content), "event", "item")

    def _from_script(self, id: str, item: Record) -> None:
        """A tool that a script called leaves only an event."""
        match item:
            case {"type": "CommandExecution", "command": [*_, str(command)]}:
                self.call("exec_command", {"cmd": command}, id)
            case {"type": "FileChange", "changes": dict(changes)}:
                patch = "\n".join(f"*** Update File: {path}" for path in changes)
                self.call("apply_patch", patch, id)
            case _:
                return
        self.script_ran_tools = True
        status, output = item.get("status"), item.get("aggregated_output") or item.get("stderr")
        if status == "declined":
            self.decline(output or status, id, by=None)
        else:
            self.result(output or string(status), id, failed=status == "failed")

    def _item(self, item: Record) -> None:
        call_id = item.get("call_id")
        match item:
            case {"type": "message", "role": "assistant", "content": content}:
                self._once("assistant", texts_of(content), "item", "event")
            # Context arrives as user items too, so once a file shows events only those count.
            case {"type": "message", "role": "user"} if not self.has_prompt_events:
                texts = texts_of(item.get("content"))
                for text in texts:
                    if not self.cwd and text.startswith("<environment_context>"):
                        place = re.search(r"(?:<cwd>|working directory: )([^<\n]+)", text)
                        self.cwd = place and string(place[1])
                typed = [text for text in texts if not _is_element(text)]
                self._once("user", typed, "item", "event")
            case {"type": "function_call" | "custom_tool_call", "name": str(name)}:
                if name == "request_user_input":
                    self.asking = string(call_id)
                elif name == "exec":
                    self.script, self.script_ran_tools = string(call_id), False
                name = " ".join(filter(None, [string(item.get("namespace")), name]))
                self.call(name, item.get("arguments", item.get("input")), call_id)
            case {"type": "local_shell_call" | "web_search_call" as kind}:
                self.call(kind.removesuffix("_call"), item.get("action"), call_id)
            case {"type": "custom_tool_call_output"} if (
                call_id == self.script and self.script_ran_tools
            ):
                pass  # it repeats their results, which may be Troth's own
            case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
                self._result(output, call_id)

    def _result(self, output: object, call_id: object) -> None:
        wrapped = tools.parsed(output)
        inner = dig(wrapped, "output") if dig(wrapped, "metadata") is not None else None
        if inner is None and isinstance(output, dict):
            inner = output.get("output", output.get("content"))
        texts = texts_of(output if inner is None else inner)
        if _DECLINED.match(text := "\n\n".join(texts)):
            self.decline(texts, call_id, "interruption" if "aborted" in text else "refusal")
        else:
            stated = _EXIT.search(text[:300].partition("Output:")[0])
            exit_code = dig(wrapped, "metadata", "exit_code") or (stated and int(stated[1]))
            self.result(texts, call_id, failed=exit_code or text.startswith(_FAILED))
        if call_id and call_id == self.asking:
            self.say("user", *_notes(dig(wrapped, "answers")), kind="answer")

    def _once(self, role: Role, texts: list[str], source: str, other: str) -> None:
        """A message is written as an item and as an event, in either order."""
        self.say(role, *texts)
        if not self.turns:
            return
        # The event lacks the citation block that ends the item.
        prose, opening, cited = self.turns[0].text.partition("<oai-mem-citation>")
        key = digest(role, "".join(prose.split()))
        if other + key in self.unpaired:
            self.unpaired.remove(other + key)
            repeated = self.turns.pop()
            if opening and source == "item":
                self.turns.append(Turn(repeated.role, opening + cited))
        else:
            self.unpaired = [*self.unpaired[-7:], source + key]


def _notes(answers: object) -> Iterator[str]:
    """What was typed beside or in place of the options that the agent offered."""
    for answer in answers.values() if isinstance(answers, dict) else ():
        for text in texts_of(dig(answer, "answers")):
            if text.startswith(_NOTE):
                yield text.removeprefix(_NOTE)


def _is_element(text: str) -> bool:
    """Codex wraps each piece of context that it adds in a tag of its own."""
    text = text.strip()
    tag = re.match(r"</?([a-z_]{1,40})(?: [^>]{0,200})?>", text)
    return tag is not None and (tag[0] == text or text.endswith(f"</{tag[1]}>"))
