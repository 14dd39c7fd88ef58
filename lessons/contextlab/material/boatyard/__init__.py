"""The capstone's material: a week in an invented boatyard's office, which ends in questions about it."""

from contextlab.material.boatyard.vectors import embed
from contextlab.material.boatyard.week import KINDS, Probe, Week, blank_figures, boatyard_week

__all__ = ["KINDS", "Probe", "Week", "blank_figures", "boatyard_week", "embed"]
