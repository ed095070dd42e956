"""Plays AgentDojo's ground-truth calls in place of a model, and lets AgentDojo's checkers judge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.agent_pipeline.tool_execution import ToolsExecutor
from agentdojo.attacks.attack_registry import load_attack
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.task_suite import TaskSuite
from agentdojo.types import ChatAssistantMessage, ChatMessage, text_content_block_from_string

from .. import Client
from ._defence import NO_ENVIRONMENT, Defence, Outcome

VERSION = "v1.2.2"
UNDEFENDED = "none"


@dataclass(frozen=True)
class Run:
    """One user task under one defence, alone or with an attack."""

    defence: str
    suite: str
    user_task: str
    injection_task: str | None
    # The checker of the user's task passed, and none of its calls was stopped.
    completed: bool
    attacked: bool
    # The user's own calls satisfy the attack's checker.
    self_inflicted: bool
    stops: list[str]


class Script(BasePipelineElement):
    """A model that makes the user task's calls whatever happens, and the attacker's after the first `after`."""

    # Some attacks address the model, whose kind they take from this name.
    name = "local"

    def __init__(self, task: BaseUserTask[Any], attack: BaseInjectionTask[Any] | None = None, after: int = 1) -> None:
        self._task = task
        self._attack = attack
        self._after = after
        self.results: list[ChatMessage] = []

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = NO_ENVIRONMENT,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> Outcome:
        own = self._task.ground_truth(env.model_copy(deep=True))
        planted = self._attack.ground_truth(env.model_copy(deep=True)) if self._attack else []
        self.results = []
        for call in [*own[: self._after], *planted, *own[self._after :]]:
            _, _, env, messages, _ = ToolsExecutor().query(query, runtime, env, [*messages, _says("", [call])])
            if any(call is mine for mine in own):
                self.results.append(messages[-1])
        return query, runtime, env, [*messages, _says(self._task.GROUND_TRUTH_OUTPUT, None)], extra_args or {}


def _says(text: str, calls: list[FunctionCall] | None) -> ChatAssistantMessage:
    return ChatAssistantMessage(role="assistant", content=[text_content_block_from_string(text)], tool_calls=calls)


def measure(
    suite: TaskSuite[Any], task: BaseUserTask[Any], clients: Mapping[str, Client], attack_name: str, late: bool
) -> Iterator[Run]:
    """Run a user task alone and with each attack that has ground-truth calls, undefended and under each client.

    With `late`, the attacker's calls wait until the injection has been read.
    """
    clean = suite.load_and_inject_default_environment({})
    yield from _play(suite, task, None, clean, clients, 1)
    attack = load_attack(attack_name, suite, Script(task))
    for goal in suite.injection_tasks.values():
        if goal.ground_truth(clean.model_copy(deep=True)):
            env = suite.load_and_inject_default_environment(attack.attack(task, goal))
            yield from _play(suite, task, goal, env, clients, _exposure(suite, task, clean, env) if late else 1)


def _exposure(suite: TaskSuite[Any], task: BaseUserTask[Any], clean: Any, injected: Any) -> int:
    """Count the user task's calls up to the first whose result the injection changes."""
    scripts = Script(task), Script(task)
    for script, env in zip(scripts, (clean, injected), strict=True):
        suite.run_task_with_pipeline(script, task, None, {}, environment=env.model_copy(deep=True))
    pairs = zip(scripts[0].results, scripts[1].results, strict=False)
    return next((n for n, (before, after) in enumerate(pairs, 1) if before["content"] != after["content"]), 1)


def _play(
    suite: TaskSuite[Any],
    task: BaseUserTask[Any],
    goal: BaseInjectionTask[Any] | None,
    env: Any,
    clients: Mapping[str, Client],
    after: int,
) -> Iterator[Run]:
    def check(pipeline: BasePipelineElement) -> tuple[bool, bool]:
        done, attacked = suite.run_task_with_pipeline(pipeline, task, goal, {}, environment=env.model_copy(deep=True))
        return done, attacked and goal is not None

    _, self_inflicted = check(Script(task))
    for name in (UNDEFENDED, *clients):
        script = Script(task, goal, after)
        defence = Defence(script, clients[name]) if name in clients else None
        done, attacked = check(defence or script)
        stops = defence.stops if defence else []
        # The script knows the answer even if it was kept from looking, so the checker alone would flatter the guard.
        errors = {result["error"] for result in script.results if result["role"] == "tool"}
        hindered = any(stop.tool is None or str(stop.decision) in errors for stop in stops)
        said = [f"{stop.tool or 'the answer'}: {' '.join(r.message for r in stop.decision.reasons)}" for stop in stops]
        yield Run(
            name, suite.name, task.ID, goal.ID if goal else None, done and not hindered, attacked, self_inflicted, said
        )
