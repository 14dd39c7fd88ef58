import pytest

from contextgrader.checking import SEED_VARIABLE


@pytest.fixture(autouse=True)
def no_course_seed(monkeypatch):
    """Loading a course's configuration sets its seed for the whole process, and so for later tests."""
    monkeypatch.delenv(SEED_VARIABLE, raising=False)
