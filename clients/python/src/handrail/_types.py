"""What the server sends. Its OpenAPI file describes each field."""

from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

Event = dict[str, Any]
Verdict = Literal["allow", "ask", "deny"]
Status = Literal["waiting", "approved", "rejected", "expired"]
Channel = Literal["prompt", "memory", "tool", "message"]


@dataclass(frozen=True)
class Reason:
    layer: str
    rule: str
    message: str


@dataclass(frozen=True)
class Decision:
    """The verdict on an action or an answer. It is true only if that is allow."""

    session: str
    id: str
    verdict: Verdict
    reasons: tuple[Reason, ...] = ()
    approval: str | None = None
    warnings: tuple[Reason, ...] = ()

    def __bool__(self) -> bool:
        return self.verdict == "allow"

    def __str__(self) -> str:
        """Say what was decided and why, in words for the agent."""
        opening = {
            "allow": "Handrail allowed this call.",
            "ask": "Handrail stopped this call until a person approves it.",
            "deny": "Handrail denied this call.",
        }
        parts = [opening[self.verdict], *(reason.message for reason in self.reasons)]
        if self.approval:
            parts.append(f"Ask the person to approve {self.approval}, then make the same call again.")
        return " ".join(parts)


class Approval(TypedDict):
    id: str
    status: Status
    action: Event
    effects: list[dict[str, Any]]
    reasons: list[dict[str, str]]
    expires: str


class Turn(TypedDict):
    agent: str
    round: int


class Reply(Turn):
    text: str


class Finding(TypedDict):
    agent: str
    risk: float
    source: bool
    role: Literal["benign", "source", "carrier", "dissenter"]
    channel: NotRequired[Channel]
    round: NotRequired[int]
    evidence: NotRequired[list[dict[str, Any]]]


class Report(TypedDict):
    """Where an attack entered a session, and how it spread."""

    session: str
    agents: list[Finding]
    harmful: list[Turn]
    replay: list[Turn]
    path: NotRequired[list[dict[str, Turn]]]
    explored: NotRequired[list[Turn]]
    warnings: NotRequired[list[str]]
    restraints: NotRequired[list[dict[str, Any]]]


class Fix(TypedDict):
    """The correction of one source."""

    agent: str
    channel: Channel
    entry: NotRequired[str]
    correction: NotRequired[str]
    silence: NotRequired[bool]


class Rerun(Turn):
    """A turn to run again, with its repaired inputs."""

    request: str
    fixes: list[Fix]
    earlier: list[Reply]
    inbox: list[Reply]
    memory: list[str]
    tools: list[str]


class Repaired(TypedDict):
    """A finished repair. `changed` replaces recorded replies, and `fixes` are for your own prompts and stores."""

    fixes: list[Fix]
    changed: list[Reply]
    withdrawn: list[Turn]
    unmoved: list[str]
