"""What a hook does at each moment of a session, once it knows that it needs the store."""

import os
import re
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from troth.capture.injected import FENCE
from troth.hosts.dialects import Event, absolute
from troth.hosts.replies import Reply, stopping, telling
from troth.hosts.sheets import Sheet
from troth.hosts.state import KEPT_FOR, Shown, adopt_environment, environment_path
from troth.model.errors import Invalid, TrothError
from troth.model.hosts import Moment, speaking
from troth.model.project import value_of
from troth.ops.recall import injection
from troth.ops.recall.deliveries import Effect, GivenAt, log_delivery
from troth.render.context import Context
from troth.render.text import one_line, tokens
from troth.runtime.caller import Caller
from troth.runtime.connecting import connect, expect_one_read
from troth.runtime.head_note import drop_sheets, load_json, noted_head
from troth.runtime.operation import Client, Operation, P, R
from troth.store.queries import head, recalling

# Each moment imports for itself what the others do not need.
if TYPE_CHECKING:
    from troth.ops.recall.tool_calls import Advice

# In seconds. Capture stops at the first safe point after its share, and goes on at the next event.
_PATIENCE = 0.4
_CAPTURE_SHARE = 0.5
_WARNED = "unchecked"  # the mark of a session whose person knows that rules are not being checked
# Marks that come in pairs. Something is pending while the first outnumbers the second.
_COMPACTING = "compacting", "compacted"
_BRIEF_DUE = "brief-due", "brief-given"
_ASKED = "asked-to-propose"  # the mark of a session that has had the line below
_PLEASE_PROPOSE = (
    f"<{FENCE}>If this message corrects how you work in a way that will matter in other tasks, also"
    f" propose that rule in one sentence with Troth's memory_write tool.</{FENCE}>"
)


class Answering:
    def __init__(
        self, home: str, host: str, workarea: str | None, event: Event, shown: Shown, sheet: Sheet
    ) -> None:
        self.home, self.host, self.workarea, self.event = home, host, workarea, event
        self.shown, self.sheet = shown, sheet
        self.spoken = speaking(host)
        self.moment = self.spoken.events.get(event.name)
        self._capturing = ""  # the transcript, once that has begun
        self._logs = True
        self._problems: list[str] = []  # with a repository's shared files

    def reply(self, *, check: bool, sheet_is_current: bool) -> Reply:
        adopt_environment(self.home, self.host)
        if check:
            self.moment, self._logs = "start", False
        elif self._has_a_twin():
            return Reply()
        moment, event = self.moment, self.event
        self._forget_what_is_lost()
        captures = moment in ("stop", "compact", "end")
        transcript = self._transcript() if captures else ""
        if moment is None or (captures and not os.path.exists(transcript)):
            return Reply()
        self.connection = connect(
            self.home,
            agent=self.host,
            workarea=self.workarea,
            cwd=event.cwd,
            create=captures,
            patience=_PATIENCE,
        )
        with closing(self.connection):
            if check and isinstance(self.connection, Caller):
                self.connection.home.notes_its_head = False  # so it neither uses nor leaves a copy
            if moment == "start" and not check:
                self._take_shared()
            if not captures:
                expect_one_read(self.connection)
            sheet_will_do = sheet_is_current
            if moment == "start":
                sheet_will_do = self._sheet_fits() if sheet_is_current else self._sheet_can_wait()
            if not (sheet_will_do or moment == "prompt" or captures or check):
                self._renew_sheet()
                # So that a server is sent only the calls on which something may bear.
                if self.sheet.passes_over(event, set(self.shown.read())):
                    return Reply()
            match moment:
                case "start" | "subagent":
                    return self._open(moment)
                case "prompt":
                    return self._prompt()
                case "before":
                    return self._before()
                case "after" | "failure":
                    return self._after()
            self._capture(os.path.abspath(transcript))
            self._renew_sheet()
            if moment == "end" and self._has_a_home():
                self._call(injection.opening_context)  # so that the next session finds it ready
            return Reply()

    def _forget_what_is_lost(self) -> None:
        if not os.path.isdir(self.home):  # which a mark would create
            return
        if self.moment == "start":
            # After one compaction Codex may start a session twice, as resumed and as compacted.
            source = self.event.source
            if source != "resume" and not (source == "compact" and self._settle(_COMPACTING)):
                self.shown.forget()
        elif self.moment == "compact":
            self.shown.forget()
            self.shown.add([_COMPACTING[0]])
        elif self.moment == "prompt" and (summary := self._unseen_summary()):
            self.shown.forget()
            self.shown.add([summary])
        else:
            return
        if self.spoken.briefs_with_prompt:
            self._settle(_BRIEF_DUE)
            self.shown.add([_BRIEF_DUE[0]])

    def _unseen_summary(self) -> str:
        """A mark for the transcript's latest summary, unless the session has that mark already."""
        if not self.spoken.summary_mark:
            return ""
        from mmap import ACCESS_READ, mmap

        with (
            suppress(OSError, ValueError),  # the last: it is empty
            open(self.event.transcript, "rb") as file,
            mmap(file.fileno(), 0, access=ACCESS_READ) as text,
        ):
            at = text.rfind(self.spoken.summary_mark.encode())
            if at >= 0 and (mark := f"summary-{at}") not in self.shown.read():
                return mark
        return ""

    def _settle(self, marks: tuple[str, str]) -> bool:
        """Whether it was pending. It no longer is."""
        had = self.shown.read()
        return had.count(marks[0]) > had.count(marks[1]) and self.shown.add([marks[1]])

    def _has_a_twin(self) -> bool:
        """Devin runs Claude Code's hooks as well as its own."""
        in_devin = self.host == "claude-code" and os.environ.get("DEVIN_PROJECT_DIR")
        return bool(in_devin) and os.path.exists(environment_path(self.home, "devin"))

    def _transcript(self) -> str:
        place, session = self.spoken.session_file, self.event.session
        if self.event.transcript or not place or not re.fullmatch(r"[\w-]+", session):
            return os.path.expanduser(str(self.event.transcript))
        from troth.capture.places import locate

        return str(locate(self.spoken, place.replace("{session}", session))[0])

    def without_the_store(self, error: TrothError) -> Reply:
        """Enforce the rules as last read, and tell the person once that they may be old."""
        from troth.hosts import trouble

        if self.moment == "start":
            return telling(self.spoken, self.event.name, "", trouble.of_failure(error))
        if self.moment != "before":
            return Reply()
        had, known = self.shown.read(), self.sheet.load()
        cause = f"Troth cannot read its memory. {error.message} {error.hint}"
        found = self.sheet.bearing(self.event, had) if known else []
        if found and found[0].effect in ("ask", "deny"):
            reason = f"This call falls under the rule {found[0].id}, as last read. {cause}"
            return stopping(self.spoken, self.event.name, found[0].effect, reason, reason)
        if _WARNED in had or (error.code == "store.missing" and not known):
            return Reply()
        self.shown.add([_WARNED])
        effect = "Only the rules that it last read apply." if known else "No rule is enforced."
        return telling(self.spoken, self.event.name, "", f"{cause} {effect}")

    def finish_in_background(self) -> bool:
        """Whether a capture had begun, and another process has taken it over."""
        if self._capturing:
            from troth.runtime import background

            arguments = self.home, self.host, self.workarea or "", self.event.cwd, self._capturing
            with suppress(OSError):
                background.start("troth.hosts.catching_up", *arguments, self.event.session)
                return True
        return False

    def _take_shared(self) -> None:
        """Follow a trusted branch that has moved, and note what the host tells the agent itself."""
        from troth.runtime import following

        place = self.connection.standpoint.place
        git, top = (place and value_of(place.aliases, kind) for kind in ("git:", "folder:"))
        if not (git and top and following.has_shares(self.home)):
            return
        from troth.render.shared_block import read_by

        try:
            if self.connection.local and following.may_have_news(self.home, git):
                from troth.ops.sharing.following import follow_branch

                self._problems = self._call(follow_branch, only_trusted=True).problems
            if statements := read_by(self.host, top):
                self.shown.add(self._call(injection.already_told, statements))
        except TrothError as error:  # the session starts with what the store has
            self._problems = [str(error)]

    def _open(self, moment: Moment) -> Reply:
        context, waiting = self._opening(history=moment == "start")
        if _BRIEF_DUE[0] in self.shown.read():
            context = context._replace(text="")
        else:
            self._give(context, "start" if moment == "start" else "subagent")
        notices = [*map(one_line, self._problems[:1])]
        if moment == "start" and waiting:
            proposals = "1 proposal is" if waiting == 1 else f"{waiting:,} proposals are"
            notices.append(f"{proposals} waiting for you in `troth inbox`.")
        notice = " ".join(["Troth:", *notices]) if notices else ""
        if moment == "start" and isinstance(self.connection, Caller):
            from troth.hosts import trouble

            notice = trouble.of_writing(self.connection.home) or notice
        return telling(self.spoken, self.event.name, context.text, notice)

    def _opening(self, *, history: bool) -> injection.Opening:
        session, had = self.event.session, self.shown.read()
        return self._call(injection.opening_context, session=session, history=history, shown=had)

    def _prompt(self) -> Reply:
        from troth.capture import whose

        prompt, brief = self.event.prompt, ""
        if self._settle(_BRIEF_DUE):
            self._give(opening := self._opening(history=True).context, "start")
            brief = opening.text
        asked = whose.request(prompt)
        context = self._call(
            injection.prompt_context, asked, session=self.event.session, shown=self.shown.read()
        )
        self._give(context, "prompt")
        texts = [brief, context.text]
        if self._has_tools() and _ASKED not in self.shown.read():
            from troth.capture.corrections import likely_corrects

            # A session with no id cannot be marked, and would be asked every time.
            if likely_corrects(whose.typed(prompt, self.host)) and self.shown.add([_ASKED]):
                texts.append(_PLEASE_PROPOSE)
        return telling(self.spoken, self.event.name, "\n".join(filter(None, texts)))

    def _has_tools(self) -> bool:
        """`connect` gives every host but Agent Zero the tools. A hook may be set up by hand."""
        match load_json(os.path.join(self.home, "hosts", "connections.json")):
            case {"links": dict(links)}:
                return self.host != "agent-zero" and self.host in links
        return False

    def _before(self) -> Reply:
        context, moment, effect, reason = self._advice_on_call()
        if effect == "told" and self.spoken.tells != "before":
            return Reply()
        if (effect := self._give(context, moment, effect)) == "told":
            return telling(self.spoken, self.event.name, context.text)
        return stopping(self.spoken, self.event.name, effect, context.text, reason)

    def _after(self) -> Reply:
        from troth.ops.recall.tool_calls import after_call

        event, given = self.event, []
        if self.spoken.tells == "after" and (advice := self._advice_on_call()).effect == "told":
            given.append(advice)
        if event.command and event.output:
            had = [*self.shown.read(), *(f"{id}@failure" for a in given for id in a.context.ids)]
            output, failed, session = event.output, event.failed, event.session
            given.append(self._call(after_call, output, failed=failed, session=session, shown=had))
        for advice in given:
            self._give(advice.context, advice.moment)
        texts = (advice.context.text for advice in given)
        return telling(self.spoken, event.name, "\n".join(filter(None, texts)))

    def _advice_on_call(self) -> "Advice":
        from troth.ops.recall.tool_calls import before_call

        event, (cwd, paths), had = self.event, absolute(self.event), self.shown.read()
        return self._call(
            before_call, cwd, command=event.command, paths=paths, edits=event.edits, shown=had
        )

    def _capture(self, transcript: str) -> None:
        self.shown.prune()
        drop_sheets(self.home, older_than=time.time() - KEPT_FOR)
        self._capturing = transcript
        client = Client(self.connection, self.home)
        capture(client, transcript, self.event.session, seconds=_CAPTURE_SHARE)

    def _has_a_home(self) -> bool:
        """Whether all changes to the store are made on this machine, so that copies can be used."""
        return isinstance(self.connection, Caller) and self.connection.home.notes_its_head

    def _sheet_fits(self) -> bool:
        """The store may have been restored from a backup, or the folder made another project."""
        if not isinstance(caller := self.connection, Caller):
            return False
        with caller.home.backend.reading() as db:
            last = head.read(db).hash
        return self.sheet.was_made_for(last, caller.standpoint.place, self._tool_moments())

    def _sheet_can_wait(self) -> bool:
        """For the first tool call. Rules are read now, to apply even if the store then fails."""
        if not (isinstance(caller := self.connection, Caller) and self._has_a_home()):
            return False
        with caller.reading() as request:
            return not recalling.any_enforced(request.view("injection", during=(request.now, None)))

    def _renew_sheet(self) -> None:
        from troth.ops.recall import tool_calls

        for _ in range(2):  # again if the store changed meanwhile: that may have been an erasure
            found = self._call(tool_calls.triggers)
            last = found.head if self._has_a_home() else None
            self.sheet.save(last, self.connection.standpoint.place, self._tool_moments(), found)
            if last is None or noted_head(self.home) == last:
                return

    def _tool_moments(self) -> dict[str, list[str]]:
        stops, tells = ["deny", "ask", "turned_back"], self.spoken.tells
        wanted = {
            "before": [*stops, "told"] if tells == "before" else stops,
            "after": ["failure", "told"] if tells == "after" else ["failure"],
            "failure": ["failure"],
        }
        return {name: wanted[at] for name, at in self.spoken.events.items() if at in wanted}

    def _give(self, context: Context, moment: GivenAt, effect: Effect = "told") -> Effect:
        """Mark the session as having had it, and log it. Returns the effect that it is to have."""
        # If the session cannot be marked, turning the call back would turn back every retry.
        if not self.shown.add([*context.ids, *context.marks]) and effect == "turned_back":
            effect = "told"
        if context.text and self._logs:
            session, size = self.event.session, tokens(context.text)
            with suppress(TrothError):  # the agent is served even if the store cannot be written
                self._call(log_delivery, session, moment, context.sizes, size, effect=effect)
        return effect

    def _call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Skip checking the arguments where that is possible: it imports more than a hook can."""
        if isinstance(self.connection, Caller):
            return operation(self.connection, *args, **kwargs)
        return self.connection.call(operation, *args, **kwargs)


def capture(client: Client, transcript: str, session: str, *, seconds: float | None) -> None:
    from troth.ops.sessions.extraction import extract_sessions
    from troth.workflows.syncing import sync_sessions

    try:
        sync_sessions(client, transcript, seconds=seconds, only=session)
    except Invalid as error:
        if error.code != "transcript.no_turns":  # a session that has only just begun
            raise
    client.connection.call(extract_sessions, session=transcript, seconds=seconds)
