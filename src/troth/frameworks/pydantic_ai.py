"""Memory for Pydantic AI. It needs `pydantic-ai-slim`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from troth.asynchronous import AsyncUser
from troth.user import User

try:
    from pydantic_ai import AgentRunResult, RunContext
    from pydantic_ai.capabilities import AbstractCapability
except ImportError as error:
    raise ImportError("Run `pip install '.[pydantic-ai]'` in Troth's folder.") from error


@dataclass
class Remembering(AbstractCapability[Any]):
    """A capability that stores each prompt and reply, and gives the agent the user's context.

    `user_of` gives the handle from a run's dependencies, so one agent serves every user.
    """

    user_of: Callable[[Any], User | AsyncUser]
    session: str = "chat"

    def get_instructions(self) -> Callable[[RunContext[Any]], Awaitable[str]]:
        async def context(ctx: RunContext[Any]) -> str:
            return str(await self._user(ctx).context(_prompt(ctx)))

        return context

    async def before_run(self, ctx: RunContext[Any]) -> None:
        await self._user(ctx).add(_prompt(ctx), session=self.session)

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        if isinstance(result.output, str):
            reply = {"role": "assistant", "content": result.output}
            await self._user(ctx).add([reply], session=self.session)
        return result

    def _user(self, ctx: RunContext[Any]) -> AsyncUser:
        user = self.user_of(ctx.deps)
        return user if isinstance(user, AsyncUser) else AsyncUser(user)


def _prompt(ctx: RunContext[Any]) -> str:
    parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or ()
    return "\n".join(part for part in parts if isinstance(part, str))
