
export default function (amp) {
  const sessionOf = (event) => {
    const root = amp.system?.workspaceRoot;
    return { session_id: event.thread?.id, cwd: root ? amp.helpers.filePathFromURI(root) : process.cwd() };
  };

  amp.on("agent.start", async (event) => {
    const content = await recall(sessionOf(event), event.message);
    return content ? { message: { content, display: false } } : {};
  });

  amp.on("tool.call", async (event) => {
    const call = { tool_name: event.tool, tool_input: event.input };
    const answer = await send("PreToolUse", sessionOf(event), call);
    // Amp requires an action, and "allow" is its word for having no objection.
    return answer.permissionDecision
      ? { action: "reject-and-continue", message: answer.permissionDecisionReason }
      : { action: "allow" };
  });
}
