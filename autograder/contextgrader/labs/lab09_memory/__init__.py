"""Checks for lab 09: whom a memory is about, how it ranks, whether it is sent, and how it is rewritten."""

from contextgrader.labs.lab09_memory.distilling import IS_FAITHFUL
from contextgrader.labs.lab09_memory.linking import LINK_ENTITIES
from contextgrader.labs.lab09_memory.ranking import RANK_MEMORIES
from contextgrader.labs.lab09_memory.selecting import SELECT_MEMORIES

EXERCISES = (LINK_ENTITIES, RANK_MEMORIES, SELECT_MEMORIES, IS_FAITHFUL)
