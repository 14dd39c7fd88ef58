"""Checks for lab 04: marking a summary, keeping origins, and carrying sessions over in a file."""

from contextgrader.labs.lab04_stitching.budget import FIT_SESSIONS
from contextgrader.labs.lab04_stitching.loading import LOAD_SESSIONS
from contextgrader.labs.lab04_stitching.marking import RENDER, STITCH
from contextgrader.labs.lab04_stitching.saving import SAVE_JSON

EXERCISES = (STITCH, RENDER, SAVE_JSON, LOAD_SESSIONS, FIT_SESSIONS)
