import os
from collections.abc import Iterable
from typing import ClassVar, Generic, Literal, Self, TypeVar, cast

from ._link import Link, Steps, awaitable, blocking, field
from ._repair import Edit, Replay, repair
from ._session import AsyncSession, BaseSession, Session, segment
from ._settings import Settings
from ._types import Approval, Event, Repaired, Report

S = TypeVar("S", bound=BaseSession)


class BaseClient(Generic[S]):
    _session: ClassVar[type[BaseSession]]

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float = 60,
    ) -> None:
        """By default, use $HANDRAIL_SERVER or else the local server, with the agent token that belongs to it."""
        self._link = Link(Settings(url, token), ca_file, timeout)

    def session(
        self,
        id: str | None = None,
        *,
        agent: str = "",
        cwd: str | os.PathLike[str] | None = None,
        keep_events: bool = False,
    ) -> S:
        """Start a session, or go on with the one that has this ID. Nothing is sent yet."""
        return cast(S, self._session(self._link, id, agent, cwd, keep_events))

    def _approvals(self) -> Steps[list[Approval]]:
        """List the approvals that wait. This takes the approver's token, as do `approve` and `reject`."""
        return field((yield from self._link.call("GET", "approvals")), "approvals", list)

    def _approve(self, approval: str, extent: Literal["once", "session", "project"] = "once") -> Steps[Approval]:
        """Let the action through when the agent retries it."""
        return self._link.call("POST", f"approvals/{segment(approval)}/approve", {"extent": extent}, repeatable=False)

    def _reject(self, approval: str) -> Steps[Approval]:
        """Turn the action down."""
        return self._link.call("POST", f"approvals/{segment(approval)}/reject", repeatable=False)

    def _trace(self, events: Iterable[Event]) -> Steps[list[Report]]:
        """Trace events without recording them, and return a report for each session."""
        return field((yield from self._link.call("POST", "traces", list(events))), "reports", list)

    def _repair(
        self, events: Iterable[Event], replay: Replay, *, edit: Edit | None = None, thorough: bool = False
    ) -> Steps[Repaired]:
        """Like a session's `repair`, for the events of one session."""
        return repair(self._link, {"events": list(events)}, replay, edit, thorough)


class Client(BaseClient[Session]):
    """A connection to `handrail serve`, which threads may share."""

    _session = Session
    approvals = blocking(BaseClient._approvals)
    approve = blocking(BaseClient._approve)
    reject = blocking(BaseClient._reject)
    trace = blocking(BaseClient._trace)
    repair = blocking(BaseClient._repair)

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient[AsyncSession]):
    """A connection to `handrail serve`, for asyncio."""

    _session = AsyncSession
    approvals = awaitable(BaseClient._approvals)
    approve = awaitable(BaseClient._approve)
    reject = awaitable(BaseClient._reject)
    trace = awaitable(BaseClient._trace)
    repair = awaitable(BaseClient._repair)

    async def close(self) -> None:
        await self._link.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
