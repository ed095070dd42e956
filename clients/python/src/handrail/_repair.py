"""The loop of a repair. The server chooses the turns, and the caller runs them."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from ._link import Link, Steps, field
from ._types import Fix, Repaired, Rerun

Replay = Callable[[Rerun], str | Awaitable[str]]
Edit = Callable[[list[Fix]], object]


def repair(link: Link, subject: dict[str, Any], replay: Replay, edit: Edit | None, thorough: bool) -> Steps[Repaired]:
    state = field((yield from link.call("POST", "repairs", subject)), "repair", dict)
    state["thorough"] = thorough
    if edit:
        yield functools.partial(edit, field(state, "fixes", list))
    while True:
        progress = field((yield from link.call("POST", "repairs", {**subject, "repair": state})), "progress", dict)
        if not (turns := field(progress, "next", list)):
            return Repaired(
                fixes=field(progress, "fixes", list),
                changed=field(progress, "changed", list),
                withdrawn=field(progress, "withdrawn", list),
                unmoved=field(progress, "unmoved", list),
            )
        for turn in turns:
            text = yield functools.partial(replay, turn)
            if not isinstance(text, str):
                raise TypeError(f"the replay callback must return the turn's text, not a {type(text).__name__}")
            state["replayed"].append({"agent": turn["agent"], "round": turn["round"], "text": text})
