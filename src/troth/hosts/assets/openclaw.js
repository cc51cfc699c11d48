
const WATCHED = ["exec", "read", "edit", "write", "apply_patch"];
const folders = new Map();

function sessionOf({ sessionId, sessionKey = "", workspaceDir }) {
  if (workspaceDir) folders.set(sessionId, workspaceDir); // a tool's context does not name it
  const agent_id = sessionKey.includes(":subagent:") ? sessionId : undefined;
  return { session_id: sessionId, agent_id, cwd: folders.get(sessionId) };
}

/** Other people read the answers there, so no memory is added. Rules are still enforced. */
const isShared = ({ sessionKey = "" }) => /:(group|channel):/.test(sessionKey);

function transcriptOf({ agentId = "main" }) {
  return `${settings.folder}/agents/${agentId}/agent/openclaw-agent.sqlite`;
}

export default {
  id: "troth",
  name: "Troth",
  register(api) {
    // OpenClaw keeps none of this text in the session, so each turn starts afresh.
    api.on("before_prompt_build", async (event, context) => {
      const session = sessionOf(context);
      if (isShared(context)) return undefined;
      const opening = await send(session.agent_id ? "SubagentStart" : "SessionStart", session);
      const prompt = event.currentUserMessage ?? event.prompt;
      const recalled = await send("UserPromptSubmit", session, { prompt });
      return { appendSystemContext: joined([opening]), prependContext: joined([recalled]) };
    });

    api.on(
      "before_tool_call",
      async ({ toolName, params }, context) => {
        const call = { tool_name: toolName, tool_input: params };
        const answer = await send("PreToolUse", sessionOf(context), call);
        if (!answer.permissionDecision) return undefined;
        const reason = answer.permissionDecisionReason;
        return { block: true, blockReason: isShared(context) ? reason.split("\n")[0] : reason };
      },
      { matcher: WATCHED },
    );

    api.registerAgentToolResultMiddleware(
      async ({ toolName, args, result, isError }, context) => {
        if (isShared(context)) return undefined;
        const output = result.content.map((part) => part.text ?? "").join("\n");
        const tool_response = { output, exit_code: result.details?.exitCode ?? Number(isError) };
        const call = { tool_name: toolName, tool_input: args, tool_response };
        const text = joined([await send("PostToolUse", sessionOf(context), call)]);
        const content = [...result.content, { type: "text", text }];
        return text ? { result: { ...result, content } } : undefined;
      },
      { runtimes: ["openclaw", "codex"], matcher: WATCHED },
    );

    api.on("agent_end", async (_, context) => {
      await send("Stop", sessionOf(context), { transcript_path: transcriptOf(context) });
    });
  },
};
