import functools
import inspect
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from . import _encode
from ._errors import HandrailError, Stopped
from ._link import Steps
from ._session import BaseSession, current
from ._types import Decision

F = TypeVar("F", bound=Callable[..., Any])


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    id_from: str | None = None,
    wait: float = 0,
    on_stop: Callable[[Decision], object] | None = None,
    session: BaseSession | None = None,
) -> Callable[[F], F]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    id_from: str | None = None,
    wait: float = 0,
    on_stop: Callable[[Decision], object] | None = None,
    session: BaseSession | None = None,
) -> Any:
    """Run a function only when the guard allows it, and show the guard what it returns or raises.

    Put this below a framework's own decorator, so that it sees the arguments after they are parsed.

    Args:
        name: The tool's name for the guard; by default the function's.
        ignore: Parameters that the model does not choose, such as a context. `self` and `cls` are ignored anyway.
        id_from: The parameter that holds the call's ID. By default each call gets a new one.
        wait: How many seconds an ask waits for a person.
        on_stop: Makes the return value of a stopped call from its decision. Without it, `Stopped` is raised.
        session: By default, that of the innermost `with session:`.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        title = name or getattr(function, "__name__", "<")
        if title.startswith("<"):
            raise TypeError("this function has no name, so give the tool one with name=")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{title} is a generator, so the agent would read its output before the guard does")
        signature = inspect.signature(function)
        unjudged = {ignore} if isinstance(ignore, str) else set(ignore)
        unjudged |= {id_from} if id_from else set()
        if unknown := unjudged - signature.parameters.keys():
            raise TypeError(f"{title} has no parameter {min(unknown)!r}")
        unjudged |= {"self", "cls"}.intersection(list(signature.parameters)[:1])
        guarded = _Tool(function, title, signature, unjudged, id_from, wait, on_stop)

        def call(*args: object, **kwargs: object) -> object:
            caller = session or current()
            return caller._link.run(guarded.call(caller, args, kwargs))

        async def call_async(*args: object, **kwargs: object) -> object:
            caller = session or current()
            return await caller._link.run_async(guarded.call(caller, args, kwargs))

        return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)

    return decorate if function is None else decorate(function)


@dataclass(frozen=True)
class _Tool:
    function: Callable[..., Any]
    name: str
    signature: inspect.Signature
    unjudged: set[str]
    id_from: str | None
    wait: float
    on_stop: Callable[[Decision], object] | None

    def call(self, session: BaseSession, args: tuple[object, ...], kwargs: dict[str, object]) -> Steps[object]:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        judged = self.arguments(bound)
        id = bound.arguments[self.id_from] if self.id_from else None
        decision = yield from session._check(self.name, judged, id=id, wait=self.wait)
        if not decision:
            if self.on_stop is None:
                raise Stopped(decision)
            return (yield functools.partial(self.on_stop, decision))
        if self.arguments(bound) != judged:
            raise HandrailError(f"{self.name} did not run, because its arguments changed while they were judged")

        try:
            result = yield functools.partial(self.function, *args, **kwargs)
        except Exception as error:
            yield from self.record(session, decision, f"{type(error).__name__}: {error}")
            raise
        yield from self.record(session, decision, result)
        return result

    def arguments(self, bound: inspect.BoundArguments) -> dict[str, Any]:
        named = {name: value for name, value in bound.arguments.items() if name not in self.unjudged}
        for name, parameter in self.signature.parameters.items():
            # The guard goes by arguments' names, so those in **kwargs stand beside the others if they can.
            if parameter.kind is parameter.VAR_KEYWORD and name in named and not named[name].keys() & named.keys():
                named.update(named.pop(name))
        return _encode.arguments(named)

    def record(self, session: BaseSession, decision: Decision, result: object) -> Steps[None]:
        withheld = f"{self.name} ran, but its result is withheld"
        if isinstance(result, Iterator | AsyncIterator) or inspect.isawaitable(result):
            raise HandrailError(f"{withheld}: the guard cannot read a {type(result).__name__}")
        try:
            yield from session._result(decision.id, result)
        except HandrailError as error:
            raise HandrailError(f"{withheld} because it could not be recorded: {error}") from error
