"""Memory for the OpenAI Agents SDK. It needs `openai-agents`."""

from typing import Any, cast

from troth.asynchronous import AsyncUser
from troth.user import User

try:
    from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
except ImportError as error:
    raise ImportError("Run `pip install '.[openai-agents]'` in Troth's folder.") from error


def remembering(user: User | AsyncUser, *, session: str = "chat") -> CallModelInputFilter:
    """For `RunConfig(call_model_input_filter=...)`. It serves every agent of the run.

    Before each call to the model, it stores the messages that are new and adds the user's context
    to the instructions.
    """
    handle = user if isinstance(user, AsyncUser) else AsyncUser(user)

    async def before_model(call: CallModelData[Any]) -> ModelInputData:
        items = cast(list[dict[str, Any]], call.model_data.input)
        messages = [item for item in items if item.get("role") in ("user", "assistant")]
        await handle.add(messages, session=session)
        recent = await handle.messages(session, limit=4)
        prompt = next((turn.text for turn in reversed(recent.results) if turn.role == "user"), "")
        parts = (call.model_data.instructions, await handle.context(prompt))
        return ModelInputData(call.model_data.input, "\n\n".join(filter(None, parts)) or None)

    return before_model
