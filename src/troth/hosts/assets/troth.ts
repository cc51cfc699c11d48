// Written by `troth connect`, which will overwrite it.
// Troth for pi and OMP. It only carries events, tool calls and dialogs; Python decides everything.

import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

interface Tool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  annotations: { readOnlyHint: boolean };
}

interface Request {
  kind: "select" | "confirm" | "input" | "info" | "error";
  title: string;
  message: string;
  options: string[];
}

const settings: { hook: string[]; mcp: string[]; ok: string[]; tools: Tool[] } =
  JSON.parse("SETTINGS");

/** What a command prints as JSON, given JSON. It never throws. */
function run([program, ...args]: string[], input: unknown, cwd: string, signal?: AbortSignal) {
  return new Promise<any>((resolve) => {
    const child = execFile(program, args, { cwd, signal, maxBuffer: 1 << 28 }, (error, output) => {
      try {
        resolve(JSON.parse(output));
      } catch {
        resolve(error ? { error: { message: error.message, hint: "Run `troth doctor`." } } : {});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(input));
  });
}

/** In OMP, a subagent's prompts come from another agent. */
function isSubagent(ctx: ExtensionContext) {
  return (ctx as { agent?: { kind?: string } }).agent?.kind === "sub";
}

async function hook(ctx: ExtensionContext, name: string, more = {}) {
  const event = {
    hook_event_name: name,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    ...more,
  };
  const answer = await run(settings.hook, event, ctx.cwd);
  if (answer.systemMessage && ctx.hasUI && !isSubagent(ctx)) {
    ctx.ui.notify(answer.systemMessage.replace("troth inbox", "/ok inbox"), "info");
  }
  return (answer.hookSpecificOutput?.additionalContext ?? "") as string;
}

async function ok(line: string, ctx: ExtensionContext) {
  const show = (text: string, kind: "info" | "error") =>
    ctx.hasUI ? ctx.ui.notify(text, kind) : console.log(text);
  const [program, ...args] = settings.ok;
  const child = spawn(program, args, { cwd: ctx.cwd, stdio: "pipe" });
  let fault = "";
  child.stderr.on("data", (data) => (fault += data));
  child.on("error", (error) => (fault += error.message));
  const closed = new Promise((resolve) => child.on("close", resolve));
  const send = (value: unknown) => child.stdin.write(`${JSON.stringify(value ?? null)}\n`);
  child.stdin.on("error", () => {});
  send({ line, ui: ctx.hasUI });
  try {
    for await (const text of createInterface({ input: child.stdout })) {
      const { kind, title, message, options }: Request = JSON.parse(text);
      if (kind === "select") send(await ctx.ui.select(title, options));
      else if (kind === "confirm") send(await ctx.ui.confirm(title, message));
      else if (kind === "input") send(await ctx.ui.input(title));
      else show(message, kind);
    }
  } finally {
    child.stdin.end();
  }
  if (await closed) show(`Troth failed. Run \`troth doctor\`.\n${fault}`, "error");
}

export default function troth(pi: ExtensionAPI) {
  pi.registerCommand("ok", {
    description: "Troth memory: a menu, or /ok <route> (see /ok help)",
    handler: ok,
  });

  for (const { name, description, inputSchema, annotations } of settings.tools) {
    const approval = annotations.readOnlyHint ? "read" : "write";
    const forOmp = { loadMode: "essential", approval } as const;
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: inputSchema,
      ...forOmp,
      async execute(_id, input, signal, _onUpdate, ctx) {
        const command = [...settings.mcp, "--call", name, "--json"];
        const { text, error } = await run(command, input, ctx.cwd, signal);
        if (error) throw new Error(`${error.message} ${error.hint}`);
        return { content: [{ type: "text" as const, text: String(text) }], details: undefined };
      },
    });
  }

  // A message can be added only with a prompt, so the brief is fetched with the first one.
  let briefed = "";
  pi.on("before_agent_start", async (event, ctx) => {
    const prompt = "prompt" in event ? event.prompt : ""; // another extension may start a run
    const session = ctx.sessionManager.getSessionId();
    const brief = session === briefed ? "" : await hook(ctx, "SessionStart", { source: "resume" });
    briefed = session;
    const content = `${brief}\n${await hook(ctx, "UserPromptSubmit", { prompt })}`.trim();
    return content ? { message: { customType: "troth", content, display: false } } : undefined;
  });

  const capture = (name: string) => async (_event: unknown, ctx: ExtensionContext) => {
    if (name === "PreCompact") briefed = "";
    await hook(ctx, name, isSubagent(ctx) ? { transcript_path: null } : {});
  };
  pi.on("agent_end", capture("Stop"));
  pi.on("session_before_compact", capture("PreCompact"));
  pi.on("session_shutdown", capture("SessionEnd"));
}
