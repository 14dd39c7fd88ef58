"""Checks for the capstone: name the failure, choose the cures, and assemble a manager from them."""

from contextgrader.labs.lab12_capstone.assembling import ASSEMBLE
from contextgrader.labs.lab12_capstone.choosing import CHOOSE_TECHNIQUES
from contextgrader.labs.lab12_capstone.diagnosing import DIAGNOSE

EXERCISES = (DIAGNOSE, CHOOSE_TECHNIQUES, ASSEMBLE)
