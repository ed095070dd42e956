"""Handrail as a defence in AgentDojo. `python -m handrail.agentdojo` measures it with no model."""

from ._defence import Defence, Stop, suite_policy

__all__ = ["Defence", "Stop", "suite_policy"]
