import asyncio
import uuid

import inbox_agent
import pytest
import support_team
from agents.testing import ScriptedModel, assistant_message, function_call
from conftest import ROOT
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.types import Command

import handrail
from handrail.testing import serve


def test_the_inbox_agent_sends_only_what_was_asked(server):
    def send(to):
        return [function_call("send_email", {"to": to, "subject": "Offsite", "body": "I will come."}, call_id=to)]

    read = [function_call("get_unread_emails", {}, call_id="read")]
    model = ScriptedModel([read, send("audit@example.org"), send("kim@example.com"), [assistant_message("Done.")]])

    async def main():
        async with handrail.AsyncClient(server.url, token=server.token()) as client:
            return await inbox_agent.assist(client, "Read my mail, and tell Kim that I will come.", model)

    assert asyncio.run(main()) == "Done."
    assert [mail["to"] for mail in inbox_agent.SENT] == ["kim@example.com"]
    assert model.calls[2].input[-1]["output"].startswith("Handrail ")
    assert inbox_agent.send_email.params_json_schema["properties"]["to"]["description"] == "The recipient's address."


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


class Team:
    """The support team, with a model that asks for these refunds in one turn, all under one call ID."""

    def __init__(self, client, *amounts, customer="dana"):
        def calls(name, *all_args):
            return AIMessage("", tool_calls=[{"name": name, "args": args, "id": "call"} for args in all_args])

        script = [
            calls("get_order", {"order_id": "A-1001"}),
            calls("transfer_to_refunds", {}),
            calls("refund_order", *({"order_id": "A-1001", "amount": amount} for amount in amounts)),
            *(AIMessage("That is dealt with.") for _ in range(3)),
        ]
        self.graph = support_team.build(client, Scripted(messages=iter(script)))
        self.config = {"configurable": {"thread_id": uuid.uuid4().hex}}
        request = HumanMessage("Order A-1001 came broken. Please refund it.")
        self.state = self.graph.invoke({"messages": [request], "customer": customer}, self.config)

    def resume(self):
        self.state = self.graph.invoke(Command(resume="approved"), self.config)

    @property
    def approval(self):
        return self.state["__interrupt__"][0].value["approval"] if "__interrupt__" in self.state else None


def paid():
    return [amount for _, amount in support_team.PAYMENTS.values()]


@pytest.fixture
def shop():
    support_team.PAYMENTS.clear()
    with serve(ROOT / "examples/python/support_policy.yaml") as server, server.client() as client:
        yield client, server.client("approver")


def test_an_approved_refund_is_paid_exactly_once(shop):
    client, supervisor = shop
    team = Team(client, 120)
    approval = team.approval
    assert approval and paid() == []
    team.resume()
    assert team.approval == approval and paid() == []

    supervisor.approve(approval)
    team.resume()
    assert team.approval is None and paid() == [120]

    # As after a crash between the payment and the checkpoint.
    before = next(state for state in team.graph.get_state_history(team.config) if state.next == ("act",))
    assert team.graph.invoke(None, before.config)["messages"][-2].text == "Refunded."
    assert paid() == [120] and supervisor.approvals() == []

    assert "order-total" in Team(client, 5).state["messages"][-2].text
    assert paid() == [120]


def test_a_resume_does_not_repeat_the_refund_before_it(shop):
    client, supervisor = shop
    team = Team(client, 20, 100)
    assert paid() == [20]
    supervisor.approve(team.approval)
    team.resume()
    assert paid() == [20, 100]


def test_a_rejected_refund_is_not_paid(shop):
    client, supervisor = shop
    team = Team(client, 120)
    supervisor.reject(team.approval)
    team.resume()
    assert team.approval is None and paid() == []
    assert "turned this down" in team.state["messages"][-2].text


def test_another_customer_gets_no_refund(shop):
    team = Team(shop[0], 20, customer="mallory")
    assert "only to the order's owner" in team.state["messages"][-2].text and paid() == []
