"""Turns Python's values into what the guard reads."""

import dataclasses
import datetime
import decimal
import enum
import json
import math
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

from ._errors import HandrailError


def arguments(args: Mapping[str, object]) -> dict[str, Any]:
    """Return a JSON copy of arguments. It refuses what it cannot show in full, which would go unjudged."""

    def refuse(value: object) -> str:
        raise ValueError(f"a {type(value).__name__} has no form in JSON")

    plain = {}
    for name, value in args.items():
        try:
            plain[name] = _plain(value, refuse)
        except (ValueError, RecursionError) as error:
            raise HandrailError(
                f"the argument {name!r} cannot be judged: {error}; if the model does not choose it, ignore it"
            ) from error
    return plain


def text(result: object) -> str:
    """Return a result as an agent would read it. Structure is kept, since a field is trusted more than prose."""
    try:
        plain = _plain(result, str)
    except (ValueError, RecursionError):
        return str(result)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _plain(value: Any, other: Callable[[object], str]) -> Any:
    match value:
        case enum.Enum():
            return _plain(value.value, other)
        case float() if not math.isfinite(value):
            raise ValueError(f"{value} is no number in JSON")
        case None | str() | int() | float():
            return value
        case decimal.Decimal():
            return _plain(float(value), other)
        case bytes() | bytearray():
            return value.decode(errors="replace")
        case os.PathLike():
            return os.fsdecode(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case uuid.UUID() | datetime.timedelta():
            return str(value)
        case Mapping():
            return _object(value.items(), other)
        case list() | tuple():
            return [_plain(item, other) for item in value]
        case Set():
            return sorted((_plain(item, other) for item in value), key=repr)
    if dataclasses.is_dataclass(value):
        return _object(((f.name, getattr(value, f.name)) for f in dataclasses.fields(value)), other)
    if hasattr(type(value), "model_fields"):
        return _object(value, other)  # Pydantic's own dump can leave fields out or rewrite them
    if type(value).__module__ == "pydantic.networks":
        return str(value)
    return other(value)


def _object(items: Iterable[tuple[object, object]], other: Callable[[object], str]) -> dict[str, Any]:
    plain = {}
    for key, value in items:
        if (name := str(_plain(key, other))) in plain:
            raise ValueError("two of its keys are the same in JSON")
        plain[name] = _plain(value, other)
    return plain
