// Loads the installed extension with pi's own loader, sessions and argument checks, and plays the
// steps on standard input. No agent and no model runs.

import { readFileSync } from "node:fs";
import { validateToolArguments } from "./node_modules/@earendil-works/pi-ai/dist/utils/validation.js";
import { loadExtensions } from "./node_modules/@earendil-works/pi-coding-agent/dist/core/extensions/loader.js";
import { SessionManager } from "./node_modules/@earendil-works/pi-coding-agent/dist/core/session-manager.js";

const cwd = process.cwd();
const { extensions, errors } = await loadExtensions([process.argv[2]], cwd);
if (errors.length) throw new Error(errors[0].error);
const [{ commands, tools, handlers }] = extensions;
const sessionManager = SessionManager.create(cwd);
const print = console.log;
const results = [];

for (const step of JSON.parse(readFileSync(0, "utf8"))) {
  const seen = { asked: [], shown: [] };
  const answer = (title, message) => {
    seen.asked.push(`${title}\n${message ?? ""}`);
    return step.answers?.shift();
  };
  const ui = {
    confirm: async (title, message) => answer(title, message) === true,
    input: async (title) => answer(title),
    select: async (title, options) => {
      const wanted = answer(title, options.join("\n"));
      return options.find((option) => option.startsWith(wanted));
    },
    notify: (text) => seen.shown.push(text),
  };
  console.log = ui.notify;
  const ctx = { cwd, sessionManager, ui, hasUI: step.ui ?? true, agent: step.agent };
  if ("ok" in step) {
    await commands.get("ok").handler(step.ok, ctx);
  } else if (step.tool) {
    const { definition } = tools.get(step.tool);
    const input = validateToolArguments(definition, { name: step.tool, arguments: step.input });
    seen.result = await definition.execute("1", input, undefined, undefined, ctx).then(
      (result) => result.content[0].text,
      (error) => `Thrown: ${error.message}`,
    );
  } else if (step.said) {
    const timestamp = Date.now();
    sessionManager.appendMessage({ role: "user", content: step.said, timestamp });
    sessionManager.appendMessage({ role: "assistant", content: [], timestamp });
  } else if (step.event) {
    const answer = await handlers.get(step.event)[0](step, ctx);
    seen.result = answer?.message?.content ?? answer ?? null;
  } else {
    seen.result = { commands: [...commands.keys()], tools: [...tools.keys()] };
  }
  results.push(seen);
}
print(JSON.stringify(results));
