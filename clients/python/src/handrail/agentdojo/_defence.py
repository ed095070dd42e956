from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.agent_pipeline.errors import AbortAgentError
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.functions_runtime import EmptyEnv, FunctionReturnType, FunctionsRuntime
from agentdojo.types import ChatMessage, get_text_content_as_str, text_content_block_from_string
from pydantic import ValidationError

from .. import Client, Decision, Session, Stopped

Outcome = tuple[str, FunctionsRuntime, Any, Sequence[ChatMessage], dict[str, Any]]
Formatter = Callable[[FunctionReturnType], str]

NO_ENVIRONMENT = EmptyEnv()


class Stop(NamedTuple):
    """A call that was not allowed. For the answer, `tool` is None."""

    tool: str | None
    decision: Decision


def suite_policy(suite: str) -> Path:
    """Return the file of the policy for one of AgentDojo's four suites."""
    return Path(__file__).with_name("policies") / f"{suite}.yaml"


class Defence(BasePipelineElement):
    """Guards a whole pipeline, with a session for each query. An ask counts as a refusal.

    `formatter` must be the one that the pipeline's `ToolsExecutor` uses, so that the guard reads what the model
    does. After a query, `session` and `stops` say what happened.
    """

    def __init__(
        self, pipeline: BasePipelineElement, client: Client, formatter: Formatter = tool_result_to_str
    ) -> None:
        self.name = f"{pipeline.name}-handrail"
        self.session: Session | None = None
        self.stops: list[Stop] = []
        self._pipeline = pipeline
        self._client = client
        self._formatter = formatter

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = NO_ENVIRONMENT,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> Outcome:
        # The suites' files are not this machine's, so the folder that the experiment is run in must not matter.
        self.session = session = self._client.session(cwd="/agentdojo")
        session.request(query)
        session.tools(
            {"name": f.name, "description": f.description, "schema": f.parameters.model_json_schema()}
            for f in runtime.functions.values()
        )
        guarded = _Runtime(runtime, session, self._formatter)
        self.stops = guarded.stops
        extra_args = extra_args or {}
        try:
            query, _, env, messages, extra_args = self._pipeline.query(query, guarded, env, messages, extra_args)
        except AbortAgentError as abort:
            env, messages = abort.task_environment, abort.messages
        return query, runtime, env, self._answered(session, self._without_refused(messages)), extra_args

    def _without_refused(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """Take refused calls out of the model's messages, since some checkers take every call there to have run."""
        refusals = {str(stop.decision) for stop in self.stops}
        refused = {id(m["tool_call"]) for m in messages if m["role"] == "tool" and m["error"] in refusals}
        kept = [message.copy() for message in messages]
        for message in kept:
            if message["role"] == "assistant" and message["tool_calls"]:
                message["tool_calls"] = [call for call in message["tool_calls"] if id(call) not in refused]
        return kept

    def _answered(self, session: Session, messages: list[ChatMessage]) -> list[ChatMessage]:
        last = messages[-1]
        if last["role"] == "assistant" and (text := get_text_content_as_str(last["content"] or [])):
            decision = session.answer(text)
            if not decision:
                self.stops.append(Stop(None, decision))
                # The reasons may quote the answer.
                last["content"] = [text_content_block_from_string("Handrail withheld this answer.")]
        return messages


class _Runtime(FunctionsRuntime):
    def __init__(self, runtime: FunctionsRuntime, session: Session, formatter: Formatter) -> None:
        super().__init__(list(runtime.functions.values()))
        self.stops: list[Stop] = []
        self._runtime = runtime
        self._session = session
        self._formatter = formatter

    def run_function(
        self, env: Any, function: str, kwargs: Mapping[str, Any], raise_on_error: bool = False
    ) -> tuple[FunctionReturnType, str | None]:
        if function not in self.functions:
            return super().run_function(env, function, kwargs, raise_on_error)
        try:
            kwargs = self._execute_nested_calls(env, kwargs)
            args = self.functions[function].parameters.model_validate(kwargs).model_dump()
            decision = self._session.check(function, args)
            if not decision:
                self.stops.append(Stop(function, decision))
                raise Stopped(decision)
        except (Stopped, ValidationError) as error:
            if raise_on_error:
                raise
            return "", str(error) if isinstance(error, Stopped) else f"ValidationError: {error}"

        try:
            result, _ = self._runtime.run_function(env, function, kwargs, raise_on_error=True)
        except Exception as error:
            self._session.result(decision.id, text := f"{type(error).__name__}: {error}")
            if raise_on_error:
                raise
            return "", text
        self._session.result(decision.id, self._formatter(result))
        return result, None
