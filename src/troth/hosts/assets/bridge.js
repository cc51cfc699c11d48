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

/** What bears on a prompt, after the brief if it is the session's first. */
async function recall(session, prompt) {
  const isFirst = !opened.has(session.session_id);
  opened.add(session.session_id);
  const brief = isFirst ? await send("SessionStart", session) : {};
  return joined([brief, await send("UserPromptSubmit", session, { prompt })]);
}
