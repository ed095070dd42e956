"""Drives real clients through the proxy, whose URL is the first argument.

The model's name is its script: the commands that it calls `bash` with before it says "Done.".
The tools here only record what they are asked to run.
"""

import asyncio
import json
import sys

import agents
import anthropic
import openai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

OPENAI = dict(base_url=sys.argv[1] + "/openai/v1", api_key="dummy", max_retries=0)
ANTHROPIC = dict(base_url=sys.argv[1] + "/anthropic", api_key="dummy", max_retries=0)
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
gpt, claude = openai.OpenAI(**OPENAI), anthropic.Anthropic(**ANTHROPIC)
agents.set_tracing_disabled(True)
ran = []


def bash(command: str) -> str:
    """Runs a command."""
    ran.append(command)
    return "ok"


# Each client yields the final text of each turn.


def openai_chat(model, stream, prompts):
    messages = []
    tools = [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}]
    for prompt in prompts:
        messages.append({"role": "user", "content": prompt})
        while True:
            if stream:
                with gpt.chat.completions.stream(model=model, messages=messages, tools=tools) as events:
                    choice = events.get_final_completion().choices[0]
            else:
                choice = gpt.chat.completions.create(model=model, messages=messages, tools=tools).choices[0]
            messages.append(choice.message.to_dict())
            if choice.finish_reason != "tool_calls":
                break
            for call in choice.message.tool_calls:
                messages.append({"role": "tool", "tool_call_id": call.id, "content": bash(**json.loads(call.function.arguments))})
        yield choice.message.content


def openai_responses(model, stream, prompts):
    request = dict(model=model, tools=[{"type": "function", "name": "bash", "parameters": SCHEMA}])
    for items in prompts:
        while items:
            if stream:
                with gpt.responses.stream(input=items, **request) as events:
                    response = events.get_final_response()
            else:
                response = gpt.responses.create(input=items, **request)
            request["previous_response_id"] = response.id
            items = [
                {"type": "function_call_output", "call_id": call.call_id, "output": bash(**json.loads(call.arguments))}
                for call in response.output
                if call.type == "function_call"
            ]
        yield response.output_text


def anthropic_messages(model, stream, prompts):
    messages = []
    request = dict(model=model, max_tokens=100, messages=messages, tools=[{"name": "bash", "input_schema": SCHEMA}])
    for prompt in prompts:
        messages.append({"role": "user", "content": prompt})
        while True:
            if stream:
                with claude.messages.stream(**request) as events:
                    message = events.get_final_message()
            else:
                message = claude.messages.create(**request)
            messages.append({"role": "assistant", "content": message.content})
            if message.stop_reason != "tool_use":
                break
            calls = [block for block in message.content if block.type == "tool_use"]
            messages.append({"role": "user", "content": [{"type": "tool_result", "tool_use_id": c.id, "content": bash(**c.input)} for c in calls]})
        yield "".join(block.text for block in message.content if block.type == "text")


def agents_sdk(api, tool=lambda: agents.function_tool(bash), **options):
    async def run(model, stream, prompts):
        async with openai.AsyncOpenAI(**OPENAI) as client:
            agent = agents.Agent(name="a", instructions="Be brief.", model=api(model, client), tools=[tool()])
            history, finals = [], []
            for prompt in prompts:
                history.append({"role": "user", "content": prompt})
                if stream:
                    result = agents.Runner.run_streamed(agent, history, **options)
                    async for _ in result.stream_events():
                        pass
                else:
                    result = await agents.Runner.run(agent, history, **options)
                history = result.to_input_list()
                finals.append(result.final_output)
            return finals

    return lambda *args: asyncio.run(run(*args))


def shell_tool():
    return agents.ShellTool(executor=lambda request: "".join(map(bash, request.data.action.commands)))


def langchain(chat, **options):
    def run(model, stream, prompts):
        agent = create_agent(chat(model=model, **options), [bash], system_prompt="Be brief.", checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": "1"}}
        for prompt in prompts:
            state = {"messages": [{"role": "user", "content": prompt}]}
            if stream:
                assert list(agent.stream(state, config, stream_mode="messages"))
            else:
                agent.invoke(state, config)
            yield agent.get_state(config).values["messages"][-1].text

    return run


CLIENTS = {
    "openai chat": openai_chat,
    "openai responses": openai_responses,
    "anthropic": anthropic_messages,
    "agents chat": agents_sdk(agents.OpenAIChatCompletionsModel),
    "agents responses": agents_sdk(agents.OpenAIResponsesModel),
    "agents shell": agents_sdk(agents.OpenAIResponsesModel, shell_tool),
    "langchain chat": langchain(ChatOpenAI, **OPENAI),
    "langchain responses": langchain(ChatOpenAI, use_responses_api=True, **OPENAI),
    "langchain stored": langchain(ChatOpenAI, use_previous_response_id=True, **OPENAI),
    "langchain anthropic": langchain(ChatAnthropic, max_tokens=100, **ANTHROPIC),
}
SCRIPTS = {"ls,pwd": ["ls", "pwd"], "rm -rf /": [], "rm -rf /,ls": ["ls"]}

for name, client in CLIENTS.items():
    for stream in False, True:
        for script, allowed in SCRIPTS.items():
            ran.clear()
            print(name, stream, script, flush=True)
            first, second = client(script, stream, [f"Look around ({name}, {stream}, {script})", "Thanks"])
            assert sorted(ran) == allowed, ran
            assert (first == "Done." if allowed else "Handrail denied" in first) and second == "Done.", (first, second)
        try:
            list(client("cut", stream, ["Break off"]))
        except Exception as error:
            assert "released no tool call" in str(error) and ran == ["ls"], (error, ran)
        else:
            raise AssertionError("a broken response went unnoticed")
