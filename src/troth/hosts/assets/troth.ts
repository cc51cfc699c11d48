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

interface Answer {
  additionalContext?: string;
  permissionDecision?: "ask" | "deny";
  permissionDecisionReason?: string;
}

const WATCHED = ["bash", "powershell", "read", "edit", "write"];
const NO_CONSENT = "Troth stopped this call. The user's consent is needed, and was not given.";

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

async function send(ctx: ExtensionContext, name: string, more = {}) {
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
  return (answer.hookSpecificOutput ?? {}) as Answer;
}

async function hook(ctx: ExtensionContext, name: string, more = {}) {
  return (await send(ctx, name, more)).additionalContext ?? "";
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

  // Text cannot be added before a call, so it waits for the result.
  const waiting = new Map<string, string>();
  pi.on("tool_call", async ({ toolCallId, toolName, input }, ctx) => {
    if (!WATCHED.includes(toolName)) return undefined;
    const answer = await send(ctx, "PreToolUse", { tool_name: toolName, tool_input: input });
    const { additionalContext = "", permissionDecisionReason: reason = "" } = answer;
    if (answer.permissionDecision === "deny") return { block: true, reason };
    if (answer.permissionDecision === "ask") {
      const agreed = ctx.hasUI && (await ctx.ui.confirm(reason, JSON.stringify(input)));
      if (!agreed) return { block: true, reason: `${NO_CONSENT}\n${additionalContext}` };
    }
    if (additionalContext) waiting.set(toolCallId, additionalContext);
    return undefined;
  });

  pi.on("tool_result", async ({ toolCallId, toolName, input, content, isError }, ctx) => {
    let text = waiting.get(toolCallId) ?? "";
    waiting.delete(toolCallId);
    if (WATCHED.includes(toolName) && "command" in input) {
      const output = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      const call = { tool_name: toolName, tool_input: input };
      const result = { output, exit_code: isError ? 1 : 0 };
      text = `${text}\n${await hook(ctx, "PostToolUse", { ...call, tool_response: result })}`.trim();
    }
    return text ? { content: [...content, { type: "text" as const, text }] } : undefined;
  });

  const capture = (name: string) => async (_event: unknown, ctx: ExtensionContext) => {
    if (name === "PreCompact") briefed = "";
    await hook(ctx, name, isSubagent(ctx) ? { transcript_path: null } : {});
  };
  pi.on("agent_end", capture("Stop"));
  pi.on("session_before_compact", capture("PreCompact"));
  pi.on("session_shutdown", capture("SessionEnd"));
}
