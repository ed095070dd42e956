"""The connection, and the two ways to drive it.

Each operation is written once, as a generator that yields what it needs done: a request, a pause, or a call of
the user's code. `Link.run` does those by blocking, and `Link.run_async` by awaiting.
"""

import asyncio
import functools
import inspect
import json
import os
import ssl
import time
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import httpx

from ._errors import HandrailError, ServerError
from ._settings import Settings

P = ParamSpec("P")
T = TypeVar("T")
Steps = Generator[httpx.Request | float | Callable[[], object], Any, T]

PAUSES = (0.1, 0.5)
BUSY = (429, 502, 503, 504)


class Link:
    def __init__(self, settings: Settings, ca_file: str | os.PathLike[str] | None, timeout: float) -> None:
        try:
            tls = ssl.create_default_context(cafile=ca_file or os.environ.get("HANDRAIL_SERVER_CA") or None)
        except OSError as error:
            raise HandrailError(f"the server's CA cannot be read: {error}") from error
        self._settings = settings
        self._timeout = timeout
        # The token goes to the server alone: no proxy from the environment, and no redirect.
        # Waits for approvals hold their connections, so a cap on those would starve decisions.
        self._options: dict[str, Any] = {
            "verify": tls,
            "trust_env": False,
            "follow_redirects": False,
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
        }
        self._pool = httpx.Client(**self._options)
        self._async_pools: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    def call(
        self, method: str, path: str, body: object = None, *, wait: int = 0, repeatable: bool = True
    ) -> Steps[Any]:
        """Make a request, again while the server is unreachable or busy, and return the reply's JSON."""
        request = httpx.Request(
            method,
            f"{str(self._settings.url).rstrip('/')}/v1/{path}",
            params={"wait": wait} if wait else None,
            headers={"Authorization": f"Bearer {self._settings.token()}", "Content-Type": "application/json"},
            content=None if body is None else json.dumps(body, allow_nan=False),
            extensions={"timeout": httpx.Timeout(self._timeout, read=self._timeout + wait).as_dict()},
        )
        pauses = list(PAUSES) if repeatable else []
        while True:
            try:
                response = yield request
            except httpx.HTTPError as error:
                if not pauses:
                    raise ServerError(f"no reply from Handrail at {self._settings.url}: {error!r}") from error
            else:
                if response.status_code not in BUSY or not pauses:
                    return _content(response)
            yield pauses.pop(0)

    def run(self, steps: Steps[T]) -> T:
        resume: Callable[[Any], Any] = steps.send
        outcome: object = None
        while True:
            try:
                step = resume(outcome)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            try:
                if isinstance(step, httpx.Request):
                    outcome = self._pool.send(step)
                elif callable(step):
                    outcome = step()
                else:
                    time.sleep(step)
                resume = steps.send
            except Exception as error:
                resume, outcome = steps.throw, error

    async def run_async(self, steps: Steps[T]) -> T:
        resume: Callable[[Any], Any] = steps.send
        outcome: object = None
        while True:
            try:
                step = resume(outcome)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            try:
                if isinstance(step, httpx.Request):
                    outcome = await self._async_pool().send(step)
                elif not callable(step):
                    await asyncio.sleep(step)
                elif inspect.isawaitable(outcome := step()):
                    outcome = await outcome
                resume = steps.send
            except Exception as error:
                resume, outcome = steps.throw, error

    def _async_pool(self) -> httpx.AsyncClient:
        """Return the running loop's pool, since a connection cannot move between loops."""
        loop = asyncio.get_running_loop()
        if loop not in self._async_pools:
            for ended in [other for other in list(self._async_pools) if other.is_closed()]:
                self._async_pools.pop(ended, None)
            self._async_pools[loop] = httpx.AsyncClient(**self._options)
        return self._async_pools[loop]

    def close(self) -> None:
        self._pool.close()

    async def aclose(self) -> None:
        self.close()
        if pool := self._async_pools.pop(asyncio.get_running_loop(), None):
            await pool.aclose()


def _content(response: httpx.Response) -> Any:
    status = response.status_code
    if status == 204:
        return None
    try:
        content = response.json()
    except ValueError:
        content = None
    if not isinstance(content, dict | list):
        raise ServerError(f"the reply, with status {status}, is not Handrail's", status)
    if status != 200:
        why = content.get("error") if isinstance(content, dict) else None
        raise ServerError(f"Handrail answered {status}: {why or response.reason_phrase}", status)
    return content


def field(reply: Any, name: str, kind: type[T]) -> T:
    """Return a field that a reply must have."""
    if isinstance(reply, dict) and isinstance(value := reply.get(name), kind):
        return value
    raise ServerError(f"the server's reply has no valid {name!r}")


class Linked(Protocol):
    _link: Link


S = TypeVar("S", bound=Linked)


def blocking(operation: Callable[Concatenate[S, P], Steps[T]]) -> Callable[Concatenate[S, P], T]:
    """Make an ordinary method of an operation."""

    def method(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._link.run(operation(self, *args, **kwargs))

    return functools.update_wrapper(method, operation)


def awaitable(
    operation: Callable[Concatenate[S, P], Steps[T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """Make a coroutine method of an operation."""

    async def method(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._link.run_async(operation(self, *args, **kwargs))

    return functools.update_wrapper(method, operation)
