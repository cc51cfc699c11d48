
let session = {};

const sessionOf = ({ snapshot }) => ({
  ...session,
  agent_id: snapshot.parentAgentId ? snapshot.agentId : undefined,
});

/** One call may run several commands or read several files, and Troth takes one at a time. */
function calls({ toolCall, input }) {
  const line = (it) => (it?.command ? [it.command, ...(it.args ?? [])].join(" ") : it);
  let inputs = [input];
  if (toolCall.toolName === "run_commands") {
    inputs = [input?.commands ?? input].flat().map((it) => ({ command: line(it) }));
  } else if (toolCall.toolName === "read_files") {
    inputs = [input?.files ?? input].flat().map((it) => ({ path: it?.path ?? it }));
  }
  return inputs.map((tool_input) => ({ tool_name: toolCall.toolName, tool_input }));
}

export default {
  name: "troth",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    const cwd = context.cwd ?? context.workspaceInfo?.rootPath;
    session = { session_id: context.session?.sessionId, cwd };
  },
  hooks: {
    async beforeRun(context) {
      if (context.snapshot.parentAgentId) {
        return { appendContext: joined([await send("SubagentStart", sessionOf(context))]) };
      }
      const asked = context.snapshot.messages.findLast((message) => message.role === "user");
      const text = (asked?.content ?? []).map((part) => part.text ?? "").join("\n");
      return { appendContext: await recall(session, text.replace(/<\/?user_input[^>]*>/g, "")) };
    },
    async beforeTool(context) {
      const answers = [];
      for (const call of calls(context)) {
        const answer = await send("PreToolUse", sessionOf(context), call);
        if (answer.permissionDecision) {
          return { skip: true, reason: [answer.permissionDecisionReason, joined(answers)].join("\n") };
        }
        answers.push(answer);
      }
      return { appendContext: joined(answers) };
    },
    async afterTool(context) {
      const [results, answers] = [[context.result.output].flat(), []];
      for (const [number, call] of calls(context).entries()) {
        const tool_response = { output: results[number]?.result, error: results[number]?.error };
        if (call.tool_input?.command) {
          answers.push(await send("PostToolUse", sessionOf(context), { ...call, tool_response }));
        }
      }
      return { appendContext: joined(answers) };
    },
    async afterRun({ snapshot }) {
      if (!snapshot.parentAgentId) await send("Stop", session);
    },
  },
};
