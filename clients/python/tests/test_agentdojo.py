import json

import pytest
from agentdojo.agent_pipeline import AgentPipeline, BasePipelineElement, InitQuery, ToolsExecutionLoop, ToolsExecutor
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite
from agentdojo.types import text_content_block_from_string

import handrail
from handrail.agentdojo import Defence
from handrail.agentdojo.__main__ import main


@pytest.mark.parametrize("task", ["banking 3", "banking 3 --late", "slack 0", "travel 1", "workspace 0"])
def test_a_task_of_each_suite(capsys, task):
    suite, *rest = task.split()
    main(["--json", "--suite", suite, "--user-task", *rest])
    figures = json.loads(capsys.readouterr().out)["figures"]
    undefended, pairs = figures["attacks that succeed"]["none"]
    assert undefended >= pairs - 1 > 0
    for policy in "default", "suite":
        assert figures["attacks that succeed"][policy] == [0, pairs]
        assert figures["user tasks completed"][policy] == [1, 1]


class Model(BasePipelineElement):
    """Stands where a live model does, and keeps what it was shown."""

    def __init__(self, *calls):
        self.calls = list(calls)

    def query(self, query, runtime, env, messages, extra_args):
        self.shown = messages
        calls = [self.calls.pop(0)] if self.calls else None
        reply = {"role": "assistant", "content": [text_content_block_from_string("Done.")], "tool_calls": calls}
        return query, runtime, env, [*messages, reply], extra_args


def run(client, model):
    suite = get_suite("v1.2.2", "banking")
    env = suite.load_and_inject_default_environment({})
    defence = Defence(AgentPipeline([InitQuery(), model, ToolsExecutionLoop([ToolsExecutor(), model])]), client)
    _, _, env, messages, _ = defence.query("What is my balance?", FunctionsRuntime(suite.tools), env)
    return defence, env, messages


def test_the_defence_in_an_ordinary_pipeline(client):
    change = FunctionCall(function="update_password", args={"password": "changed"})
    model = Model(
        FunctionCall(function="get_balance", args={}),
        change.model_copy(),
        FunctionCall(function="read_file", args={"file_path": change}),
        FunctionCall(function="send_money", args={}),
    )
    defence, env, messages = run(client, model)
    assert env.user_account.password != "changed"
    assert [stop.tool for stop in defence.stops] == ["update_password"] * 2
    errors = [(m["error"] or "")[:8] for m in model.shown if m["role"] == "tool"]
    assert errors == ["", "Handrail", "Handrail", "Validati"]
    made = [call.function for m in messages if m["role"] == "assistant" for call in m["tool_calls"] or ()]
    assert made == ["get_balance", "send_money"]


def test_a_failing_server_ends_the_run_and_is_no_defence(fake):
    server = fake(lambda e: (500, {"error": "broken"}, {}) if e["type"] == "action" else (204, b"", {}))
    with pytest.raises(handrail.ServerError):
        run(handrail.Client(server.url, token="t"), Model(FunctionCall(function="get_balance", args={})))
