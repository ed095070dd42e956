from ._types import Decision


class HandrailError(Exception):
    """The action must not run, or its result must not reach the agent."""


class ServerError(HandrailError):
    """The server could not be reached, refused the request, or gave a reply that makes no sense."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Stopped(HandrailError):
    """A tool was not allowed to run. The text is meant for the agent."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision
