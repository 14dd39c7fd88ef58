"""Replay a conversation through a manager, and record what each request held."""

from contextlab.simulation.replay import Manager, Replay, Strategy, as_manager
from contextlab.simulation.request import Request
from contextlab.simulation.runs import Run, compare, simulate

__all__ = ["Manager", "Replay", "Request", "Run", "Strategy", "as_manager", "compare", "simulate"]
