"""The client of `handrail serve`. The server decides; whatever is not its allow stops the action."""

from ._client import AsyncClient, Client
from ._errors import HandrailError, ServerError, Stopped
from ._session import AsyncSession, Session
from ._tool import tool
from ._types import Approval, Decision, Event, Finding, Fix, Reason, Repaired, Reply, Report, Rerun, Status, Turn

__all__ = [
    "Approval",
    "AsyncClient",
    "AsyncSession",
    "Client",
    "Decision",
    "Event",
    "Finding",
    "Fix",
    "HandrailError",
    "Reason",
    "Repaired",
    "Reply",
    "Report",
    "Rerun",
    "ServerError",
    "Session",
    "Status",
    "Stopped",
    "Turn",
    "tool",
]
