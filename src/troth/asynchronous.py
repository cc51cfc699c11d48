"""The library for asyncio. Each call runs the ordinary one on a thread: there is one engine."""

import asyncio
from collections.abc import Callable, Coroutine, Generator
from functools import partial, wraps
from typing import Any, Generic, Self, TypeVar

from troth import client
from troth.runtime.home import StrPath
from troth.user import User

C = TypeVar("C", client.Troth, User)


class _Awaiting(Generic[C]):
    """Has every method of `blocking`. A call that is cancelled still runs to its end."""

    def __init__(self, blocking: C) -> None:
        self.blocking: C = blocking

    def __getattr__(self, name: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if name == "blocking" or not callable(method := getattr(self.blocking, name)):
            raise AttributeError(f"{name} is no method. Read it from `.blocking`.")

        @wraps(method)
        async def call(*args: Any, **kwargs: Any) -> Any:
            return await asyncio.to_thread(method, *args, **kwargs)

        return call


class AsyncUser(_Awaiting[User]):
    pass


class AsyncTroth(_Awaiting[client.Troth]):
    def for_user(self, id: str, *, workarea: str | None = None) -> AsyncUser:
        """Not awaited, since it reads nothing."""
        return AsyncUser(self.blocking.for_user(id, workarea=workarea))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Opening:
    def __init__(self, open: Callable[[], client.Troth]) -> None:
        self._open = open

    def __await__(self) -> Generator[Any, None, AsyncTroth]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncTroth:
        self._memory = AsyncTroth(await asyncio.to_thread(self._open))
        return self._memory

    async def __aexit__(self, *_: object) -> None:
        await self._memory.close()


def open_async(home: StrPath | None = None, key: str | None = None, **options: Any) -> _Opening:
    """`troth.open`, to be awaited or used with `async with`."""
    return _Opening(partial(client.open, home, key, **options))
