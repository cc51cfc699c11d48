// Written by `troth connect`. Delete this line to keep your own version.
import { execFile } from "node:child_process";

const settings = JSON.parse("SETTINGS");

/** Sends `troth hook` one event in Claude Code's format. A failure is an empty answer. */
function send(event, session, fields = {}) {
  const [program, ...args] = settings.hook;
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: 10_000, windowsHide: true }, (_, output) => {
      try {
        resolve(JSON.parse(output).hookSpecificOutput ?? {});
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify({ hook_event_name: event, ...session, ...fields }));
  });
}

const joined = (answers) => answers.map((it) => it.additionalContext).filter(Boolean).join("\n");
const opened = new Set();
const nameOf = (session) => session.agent_id ?? session.session_id;
const RESUMED = { source: "resume" }; // for a host that keeps in the session what it was given

/** The brief, if the agent has not had it since it started or was compacted. */
async function brief(session, fields) {
  if (opened.has(nameOf(session))) return {};
  opened.add(nameOf(session));
  return send(session.agent_id ? "SubagentStart" : "SessionStart", session, fields);
}

function compacting(session) {
  opened.delete(nameOf(session));
  return send("PreCompact", session);
}

/** What bears on a prompt, after the brief if that is due. */
async function recall(session, prompt, fields) {
  const opening = await brief(session, fields);
  return joined([opening, await send("UserPromptSubmit", session, { prompt })]);
}
