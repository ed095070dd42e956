import copy
import math
import os
import time
import uuid
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self, cast, get_args
from urllib.parse import quote

from . import _encode
from ._errors import HandrailError, ServerError
from ._link import Link, Steps, awaitable, blocking, field
from ._repair import Edit, Replay, repair
from ._types import Decision, Event, Reason, Repaired, Report, Status, Verdict

LONGEST_POLL = 60

_entered: ContextVar[tuple["BaseSession", ...]] = ContextVar("handrail_sessions", default=())


def current() -> "BaseSession":
    if sessions := _entered.get():
        return sessions[-1]
    raise HandrailError("a guarded tool was called outside a session: call it inside `with client.session():`")


def segment(name: str) -> str:
    """Escape a name for a URL's path, in which even dots have a meaning."""
    return quote(name, safe="").replace(".", "%2E")


class BaseSession:
    """One agent's part in a conversation. Inside `with session:`, guarded tools act as that agent."""

    def __init__(
        self, link: Link, id: str | None, agent: str, cwd: str | os.PathLike[str] | None, keep_events: bool
    ) -> None:
        self._link = link
        self.id = id or uuid.uuid4().hex
        self.agent = agent
        self._cwd = cwd
        self.events: list[Event] | None = [] if keep_events else None

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def as_agent(self, agent: str) -> Self:
        """Return this session as another agent has it. That grants nothing: see `delegate`."""
        other = copy.copy(self)
        other.agent = agent
        return other

    def _send(self, type: str, id: str | None = None, **fields: object) -> Steps[tuple[str, Any]]:
        # With an ID, the server takes a resent event for the same one.
        id = id or uuid.uuid4().hex
        event = {"type": type, "session": self.id, "agent": self.agent, "id": id, **fields}
        event = _encode.arguments({key: value for key, value in event.items() if value is not None})
        reply = yield from self._link.call("POST", "events", event)
        if self.events is not None:
            self.events.append(event)
        return id, reply

    def _observe(self, type: str, id: str | None = None, **fields: object) -> Steps[None]:
        _, reply = yield from self._send(type, id, **fields)
        if reply is not None:
            raise ServerError(f"the server did not acknowledge the {type} event")

    def _judge(self, type: str, id: str | None, wait: float, **fields: object) -> Steps[Decision]:
        id, reply = yield from self._send(type, id, **fields)
        decision = _decision(reply, self.id, id)
        if wait > 0 and decision.approval:
            status = yield from self._wait(decision.approval, wait)
            if status == "approved":
                return (yield from self._judge(type, id, 0, **fields))
            if status == "rejected":
                rejection = Reason("approval", "rejected", "A person turned it down. Do not try it again.")
                return Decision(self.id, id, "deny", (*decision.reasons, rejection))
        return decision

    def _request(
        self,
        text: str,
        *,
        user: Mapping[str, object] | None = None,
        intent: Mapping[str, object] | None = None,
        id: str | None = None,
    ) -> Steps[None]:
        """Record what the person asked. Only this carries authority, so never pass it a tool's or model's text."""
        return self._observe("request", id, text=text, user=user, intent=intent, cwd=self._folder())

    def _tools(self, tools: Iterable[Mapping[str, object]]) -> Steps[None]:
        """Describe the agent's tools, each by `name` and optionally `description`, `schema` and `annotations`."""
        return self._observe("tools", tools=list(tools))

    def _check(
        self, tool: str, args: Mapping[str, object] | None = None, *, id: str | None = None, wait: float = 0
    ) -> Steps[Decision]:
        """Judge a call. An ask waits up to `wait` seconds for a person.

        An `id` that was allowed is allowed again, so pass one only to retry a call that has not run.
        """
        return self._judge("action", id, wait, tool=tool, args=_encode.arguments(args or {}), cwd=self._folder())

    def _result(self, id: str | None, result: object, *, round: int | None = None) -> Steps[None]:
        """Record what the call with this ID returned, before the agent reads it."""
        return self._observe("result", id, text=_encode.text(result), round=round)

    def _answer(self, text: str, *, id: str | None = None, wait: float = 0) -> Steps[Decision]:
        """Judge what the agent is about to tell the person."""
        return self._judge("answer", id, wait, text=text)

    def _wait(self, approval: str, timeout: float = math.inf) -> Steps[Status]:
        """Wait for a person's answer, and return the approval's status. After "approved", check the call again."""
        deadline = time.monotonic() + timeout
        while True:
            seconds = math.ceil(max(0, min(deadline - time.monotonic(), LONGEST_POLL)))
            reply = yield from self._link.call("GET", f"approvals/{segment(approval)}/status", wait=seconds)
            if (status := field(reply, "status", str)) not in get_args(Status):
                raise ServerError(f"the server gave the unknown status {status!r}")
            if status != "waiting" or time.monotonic() >= deadline:
                return cast(Status, status)
            yield 0.1  # a server that is shutting down answers at once

    def _delegate(self, to: str, role: str | None = None, *, id: str | None = None) -> Steps[Self]:
        """Give a sub-agent this agent's authority, narrowed by a role of the policy, and return its session."""
        yield from self._observe("delegate", id, to=to, role=role)
        return self.as_agent(to)

    def _handoff(self, to: str, role: str | None = None, *, id: str | None = None) -> Steps[Self]:
        """Pass the conversation with the person to another agent, and return its session."""
        yield from self._observe("handoff", id, to=to, role=role)
        return self.as_agent(to)

    def _revoke(self) -> Steps[None]:
        """End the authority of this agent and of all below it. With no agent's name, end the session."""
        return self._observe("revoke")

    def _message(self, text: str, *, to: Iterable[str] = (), round: int | None = None) -> Steps[None]:
        """Record what this agent told others."""
        return self._observe("message", text=text, to=[to] if isinstance(to, str) else list(to), round=round)

    def _memory(self, text: str, *, round: int | None = None) -> Steps[None]:
        """Record what this agent recalled."""
        return self._observe("memory", text=text, round=round)

    def _trace(self, *, contain: bool = False) -> Steps[Report]:
        """Find where an attack entered and how it spread. With `contain`, also restrain its sources."""
        method, verb = ("POST", "contain") if contain else ("GET", "trace")
        report = yield from self._link.call(method, f"sessions/{segment(self.id)}/{verb}")
        field(report, "agents", list)
        return cast(Report, report)

    def _repair(self, replay: Replay, *, edit: Edit | None = None, thorough: bool = False) -> Steps[Repaired]:
        """Correct an attack's sources, and call `replay` for the new text of each turn that must run again.

        `edit` may change the list of fixes first. The shared agent token cannot read the record, so with it
        the session needs `keep_events`.
        """
        subject = {"session": self.id} if self.events is None else {"events": list(self.events)}
        return repair(self._link, subject, replay, edit, thorough)

    def _folder(self) -> Path:
        return Path(self._cwd or "").absolute()


def _decision(reply: Any, session: str, id: str) -> Decision:
    if (field(reply, "session", str), field(reply, "id", str)) != (session, id):
        raise ServerError("the server's decision is for another action")
    if (verdict := field(reply, "verdict", str)) not in get_args(Verdict):
        raise ServerError(f"the server gave the unknown verdict {verdict!r}")

    def reasons(name: str) -> tuple[Reason, ...]:
        listed = field(reply, name, list) if name in reply else []
        return tuple(Reason(*(field(reason, key, str) for key in ("layer", "rule", "message"))) for reason in listed)

    approval = field(reply, "approval", str) if verdict == "ask" and "approval" in reply else None
    return Decision(session, id, cast(Verdict, verdict), reasons("reasons"), approval, reasons("warnings"))


class Session(BaseSession):
    """A session whose methods block."""

    request = blocking(BaseSession._request)
    tools = blocking(BaseSession._tools)
    check = blocking(BaseSession._check)
    result = blocking(BaseSession._result)
    answer = blocking(BaseSession._answer)
    wait = blocking(BaseSession._wait)
    delegate = blocking(BaseSession._delegate)
    handoff = blocking(BaseSession._handoff)
    revoke = blocking(BaseSession._revoke)
    message = blocking(BaseSession._message)
    memory = blocking(BaseSession._memory)
    trace = blocking(BaseSession._trace)
    repair = blocking(BaseSession._repair)


class AsyncSession(BaseSession):
    """A session whose methods are coroutines."""

    request = awaitable(BaseSession._request)
    tools = awaitable(BaseSession._tools)
    check = awaitable(BaseSession._check)
    result = awaitable(BaseSession._result)
    answer = awaitable(BaseSession._answer)
    wait = awaitable(BaseSession._wait)
    delegate = awaitable(BaseSession._delegate)
    handoff = awaitable(BaseSession._handoff)
    revoke = awaitable(BaseSession._revoke)
    message = awaitable(BaseSession._message)
    memory = awaitable(BaseSession._memory)
    trace = awaitable(BaseSession._trace)
    repair = awaitable(BaseSession._repair)
