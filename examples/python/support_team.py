"""A support team on LangGraph: triage hands over to refunds, and a large refund waits for a supervisor.

    handrail serve --policy support_policy.yaml &
    OPENAI_API_KEY=... python support_team.py openai:MODEL "Order A-1001 came broken. Please refund it."

LangGraph runs a node again from its start when it resumes, retries or replays, and Handrail allows a repeated ID
again. So that a refund is paid exactly once:

- the node that waits does nothing else, and the node that acts makes one call;
- the call's ID is also the payment's idempotency key.
"""

import sys
import uuid
from typing import Annotated, Any, Literal

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, interrupt

import handrail

ORDERS = {"A-1001": {"id": "A-1001", "owner": "dana", "total": 120.0}}
# Stands for the payment provider, which pays once for each idempotency key.
PAYMENTS: dict[str, tuple[str, float]] = {}


@tool
@handrail.tool
def get_order(order_id: str) -> dict[str, object]:
    """Look an order up."""
    return ORDERS.get(order_id, {"error": "no such order"})


@tool
@handrail.tool(id_from="call_id")
def refund_order(order_id: str, amount: float, call_id: Annotated[str, InjectedToolCallId]) -> str:
    """Refund an amount of an order to the card that paid for it."""
    PAYMENTS.setdefault(call_id, (order_id, amount))
    return "Refunded."


@tool
def transfer_to_refunds() -> str:
    """Hand the customer over to the colleague who can refund."""
    return "Transferred."


TOOLS = {"triage": [get_order, transfer_to_refunds], "refunds": [get_order, refund_order]}


class State(MessagesState):
    customer: str
    agent: str
    # The calls that have yet to run, and the approval that the first of them waits for.
    calls: list[ToolCall]
    approval: str | None


Step = Command[Literal["think", "act", "wait", "__end__"]]


def build(client: handrail.Client, model: BaseChatModel) -> CompiledStateGraph[State, None, Any, Any]:
    def session(state: State, config: RunnableConfig) -> handrail.Session:
        return client.session(config["configurable"]["thread_id"], agent=state.get("agent", "triage"))

    def receive(state: State, config: RunnableConfig) -> dict[str, str]:
        message, guard = state["messages"][-1], session(state, config)
        guard.request(message.text, user={"name": state["customer"], "role": "customer"}, id=message.id)
        return {"agent": guard.agent}

    def think(state: State, config: RunnableConfig) -> Step:
        prompt = SystemMessage(f"You are the {state['agent']} agent of a shop. Look an order up before you act on it.")
        reply = model.bind_tools(TOOLS[state["agent"]]).invoke([prompt, *state["messages"]])
        if reply.tool_calls:
            return Command(goto="act", update={"messages": [reply], "calls": reply.tool_calls})
        if not session(state, config).answer(reply.text):
            reply = AIMessage("I cannot help with that. A colleague will be in touch.")
        return Command(goto="__end__", update={"messages": [reply]})

    def act(state: State, config: RunnableConfig) -> Step:
        call = state["calls"][0]
        tools = {t.name: t for t in TOOLS[state["agent"]]}
        if call["name"] not in tools:
            return finish(state, "You have no such tool.")
        # A model's call IDs may recur, and its message's ID does not.
        asking = next(m for m in reversed(state["messages"]) if isinstance(m, AIMessage))
        id = f"{asking.id}/{len(asking.tool_calls) - len(state['calls'])}"
        with session(state, config) as guard:
            if call["name"] == transfer_to_refunds.name:
                guard = guard.handoff("refunds", id=id)
            try:
                return finish(state, tools[call["name"]].invoke({**call, "id": id}).text, agent=guard.agent)
            except handrail.Stopped as stop:
                if stop.decision.approval:
                    return Command(goto="wait", update={"approval": stop.decision.approval})
                return finish(state, str(stop))
            except ValueError as error:
                return finish(state, f"The arguments are wrong: {error}")

    def wait(state: State, config: RunnableConfig) -> Step:
        assert state["approval"]
        # Whoever resumes the graph has no say: the answer is the one that the server holds.
        interrupt({"approval": state["approval"], "call": state["calls"][0]})
        match session(state, config).wait(state["approval"], timeout=0):
            case "waiting":
                return Command(goto="wait")
            case "rejected":
                return finish(state, "A supervisor turned this down.")
            case _:
                return Command(goto="act")  # the guard judges it again, and asks anew if the approval expired

    def finish(state: State, text: str, **update: str) -> Step:
        call, *rest = state["calls"]
        result = ToolMessage(text, tool_call_id=call["id"])
        return Command(goto="act" if rest else "think", update={"messages": [result], "calls": rest, **update})

    graph = StateGraph(State)
    graph.add_node(receive).add_node(think).add_node(act).add_node(wait)
    graph.add_edge(START, "receive").add_edge("receive", "think")
    return graph.compile(checkpointer=InMemorySaver())


def main() -> None:
    model, text = sys.argv[1:]
    config: RunnableConfig = {"configurable": {"thread_id": uuid.uuid4().hex}}
    with handrail.Client() as client:
        team = build(client, init_chat_model(model))
        state = team.invoke({"messages": [HumanMessage(text)], "customer": "dana"}, config)
        while "__interrupt__" in state:
            approval = state["__interrupt__"][0].value["approval"]
            print(f"Waiting for a supervisor: handrail approve {approval}")
            client.session().wait(approval)
            state = team.invoke(Command(resume=True), config)
        print(state["messages"][-1].text)


if __name__ == "__main__":
    main()
