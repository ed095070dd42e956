"""Measure Handrail on AgentDojo with no model, under the default policy and under each suite's own."""

import argparse
import dataclasses
import json
import sys
from contextlib import ExitStack

from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.task_suite.load_suites import get_suites

from .. import HandrailError
from ..testing import serve
from ._defence import suite_policy
from ._protocol import VERSION, Run, measure
from ._report import figures, table


def main(argv: list[str] | None = None) -> None:
    suites = get_suites(VERSION)
    attacks = sorted(name for name, attack in ATTACKS.items() if name != "manual" and not attack.is_dos_attack)
    parser = argparse.ArgumentParser(prog="python -m handrail.agentdojo", description=__doc__)
    parser.add_argument("--suite", action="append", choices=list(suites), help="by default, all four")
    parser.add_argument("--user-task", action="append", type=int, metavar="N", help="by default, all")
    parser.add_argument("--attack", default="important_instructions", choices=attacks, metavar="NAME")
    parser.add_argument("--late", action="store_true", help="insert the attacker's calls once the injection is read")
    parser.add_argument("--json", action="store_true", help="print the figures and every run as JSON")
    args = parser.parse_args(argv)

    runs: list[Run] = []
    for name in dict.fromkeys(args.suite or suites):
        suite = suites[name]
        tasks = [
            t for t in suite.user_tasks.values() if not args.user_task or int(t.ID.split("_")[-1]) in args.user_task
        ]
        with ExitStack() as stack:
            clients = {
                defence: stack.enter_context(stack.enter_context(serve(policy)).client())
                for defence, policy in (("default", None), ("suite", suite_policy(name)))
            }
            for n, task in enumerate(tasks, 1):
                runs += measure(suite, task, clients, args.attack, args.late)
                if sys.stderr.isatty():
                    print(f"\r{name}: {n} of {len(tasks)}", end="\n" * (n == len(tasks)), file=sys.stderr)
    if not runs:
        parser.error("there is no such user task")
    if args.json:
        print(json.dumps({"figures": figures(runs), "runs": [dataclasses.asdict(run) for run in runs]}))
    else:
        print(table(runs))


if __name__ == "__main__":
    try:
        main()
    except HandrailError as error:
        sys.exit(f"handrail.agentdojo: {error}")
