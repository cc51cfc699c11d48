
const WATCHED = ["bash", "shell", "read", "edit", "write", "apply_patch"];

export const Troth = async ({ client, directory }) => {
  const parents = new Map();
  const capturing = new Set();

  /** A subagent has a session of its own, which names its parent. */
  async function sessionOf(id) {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data?.parentID);
    const parent = parents.get(id);
    return { session_id: parent ?? id, agent_id: parent && id, cwd: directory };
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await recall(session, typed.map((part) => part.text).join("\n"), RESUMED);
      if (!text || !parts.length) return;
      const id = `${parts.at(-1).id}t`; // parts are read back in the order of their ids
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (!WATCHED.includes(tool)) return;
      const call = { tool_name: tool, tool_input: args };
      const answer = await send("PreToolUse", await sessionOf(sessionID), call);
      if (answer.permissionDecision) throw new Error(answer.permissionDecisionReason);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!WATCHED.includes(tool)) return;
      const session = await sessionOf(sessionID);
      const tool_response = { output: result.output, exit_code: result.metadata?.exit };
      const call = { tool_name: tool, tool_input: args, tool_response };
      const text = joined([await brief(session, RESUMED), await send("PostToolUse", session, call)]);
      if (text) result.output += `\n\n${text}`;
    },

    async "experimental.session.compacting"({ sessionID }) {
      await compacting(await sessionOf(sessionID));
    },

    // OpenCode does not wait for this one, so `dispose` does.
    async event({ event }) {
      const id = event.properties?.sessionID;
      if (event.type !== "session.idle" || parents.get(id)) return;
      const capture = send("Stop", { session_id: id, cwd: directory });
      capturing.add(capture);
      await capture;
      capturing.delete(capture);
    },

    async dispose() {
      await Promise.all(capturing);
    },
  };
};
