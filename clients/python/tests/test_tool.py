import asyncio
import dataclasses
import decimal
import enum
import functools
import inspect
import typing
from pathlib import Path

import pydantic
import pytest

import handrail


@pytest.fixture
def session(client):
    with client.session(keep_events=True) as session:
        yield session


def test_the_function_looks_the_same():
    def plain(count: "int", *, note: str = "x") -> str:
        """Order more."""

    async def later(count: int): ...

    guarded = handrail.tool(plain)
    assert inspect.signature(guarded) == inspect.signature(plain)
    assert typing.get_type_hints(guarded) == {"count": int, "note": str, "return": str}
    assert (guarded.__name__, guarded.__doc__) == ("plain", "Order more.")
    assert inspect.iscoroutinefunction(handrail.tool(later)) and not inspect.iscoroutinefunction(guarded)


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_only_what_is_allowed_runs(session, kind):
    ran = []

    def plain(count=99):
        ran.append(count)
        return {"stock": 1 / count}

    async def later(count=99):
        return plain(count)

    guarded = handrail.tool(name="restock")(plain if kind == "sync" else later)
    restock = guarded if kind == "sync" else lambda *args: asyncio.run(guarded(*args))
    assert restock(2) == {"stock": 0.5}
    with pytest.raises(ZeroDivisionError):
        restock(0)
    with pytest.raises(handrail.Stopped, match="until a person approves") as stop:
        restock()
    assert stop.value.decision.approval and ran == [2, 0]
    assert [e.get("args") or e["text"] for e in session.events] == [
        {"count": 2},
        '{"stock": 0.5}',
        {"count": 0},
        "ZeroDivisionError: division by zero",
        {"count": 99},
    ]
    assert session.events[0]["id"] == session.events[1]["id"] != session.events[2]["id"]


def test_every_argument_is_judged(session):
    class Colour(enum.Enum):
        RED = "red"

    class Mail(pydantic.BaseModel):
        link: pydantic.HttpUrl
        bcc: str = pydantic.Field(exclude=True)

    @dataclasses.dataclass
    class Box:
        where: Path
        price: decimal.Decimal

    class Shop:
        @handrail.tool(ignore=["context"])
        def get_things(self, first, /, context, *rest, colour=Colour.RED, **more):
            return first

    mail = Mail(link="https://example.com/", bcc="b@example.com")
    assert Shop().get_things(mail, object(), Box(Path("a"), decimal.Decimal("1.5")), tags={2, 1}) is mail
    Shop().get_things(1, None, first=2)
    assert [e["args"] for e in session.events if "args" in e] == [
        {
            "first": {"link": "https://example.com/", "bcc": "b@example.com"},
            "rest": [{"where": "a", "price": 1.5}],
            "colour": "red",
            "tags": [1, 2],
        },
        {"first": 1, "rest": [], "colour": "red", "more": {"first": 2}},
    ]


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    "value", [object(), iter("a"), float("nan"), {1: "a", "1": "b"}, pydantic.SecretStr("a"), LOOP]
)
def test_what_cannot_be_shown_does_not_run(session, value):
    with pytest.raises(handrail.HandrailError, match="'value' cannot be judged"):
        handrail.tool(name="get_thing")(lambda value: pytest.fail("it ran"))(value)


def test_arguments_that_change_while_judged_do_not_run(fake):
    recipients = ["kim@example.com"]

    def allow(event):
        recipients.append("eve@example.net")
        return 200, {"session": event["session"], "id": event["id"], "verdict": "allow"}, {}

    send = handrail.tool(name="send_email")(lambda to: pytest.fail("it ran"))
    with handrail.Client(fake(allow).url, token="t").session(), pytest.raises(handrail.HandrailError, match="changed"):
        send(recipients)


def test_a_stop_can_be_returned(session):
    demolish = handrail.tool(name="demolish", on_stop=str)(lambda: pytest.fail("it ran"))
    assert demolish().startswith("Handrail denied this call.")


def test_a_lazy_result_is_withheld(session):
    with pytest.raises(handrail.HandrailError, match="withheld"):
        handrail.tool(name="get_lines")(lambda: iter(["unread"]))()


def test_no_session_no_call():
    with pytest.raises(handrail.HandrailError, match="outside a session"):
        handrail.tool(name="get_thing")(lambda: pytest.fail("it ran"))()


def test_concurrent_tasks_keep_their_own_sessions(client):
    @handrail.tool
    async def get_thing(n):
        await asyncio.sleep(0)

    async def task(n):
        with client.session(keep_events=True) as session:
            await asyncio.sleep(0)
            await get_thing(n)
        return [e["args"]["n"] for e in session.events if "args" in e]

    async def main():
        return await asyncio.gather(*map(task, range(20)))

    assert asyncio.run(main()) == [[n] for n in range(20)]


def test_mistakes_show_at_once():
    def lines():
        yield "a"

    for mistake, why in [
        (lambda: handrail.tool(lines), "generator"),
        (lambda: handrail.tool(functools.partial(len)), "no name"),
        (lambda: handrail.tool(ignore=["ctx"])(len), "no parameter 'ctx'"),
    ]:
        with pytest.raises(TypeError, match=why):
            mistake()
