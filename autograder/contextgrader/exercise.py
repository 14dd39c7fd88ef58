"""What an exercise is made of. The modules of `contextgrader.labs` are written in these terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import Any

Case = dict[str, Any]


class Mistake(Exception):
    """Raised by a judge when an answer breaks its contract.

    `misconception` ends a sentence that starts with the function's name, and holds nothing from the case,
    so that a class report can count it. `detail` gives what was expected and what came. `concept` says
    why the broken rule matters. All three state what the judge saw, never a guess at the cause: causes are
    found by `contextgrader.diagnosis`.
    """

    def __init__(self, misconception: str, detail: str = "", *, concept: str = "") -> None:
        super().__init__(misconception)
        self.misconception, self.detail, self.concept = misconception, detail, concept


@dataclass(frozen=True)
class Misconception:
    """A usual way to get an exercise wrong. The checks name it, and teaching notes list it."""

    name: str  # ends a sentence that starts with the function's name
    concept: str  # what to understand, in a plain sentence or two
    answer: Callable[..., Any] | None = None  # makes just this mistake; None where a judge sees it directly

    def seen(self, detail: str = "") -> Mistake:
        return Mistake(self.name, detail, concept=self.concept)


@dataclass(frozen=True)
class Part:
    """One property of an answer, worth its own points."""

    name: str
    promise: str  # ends a sentence that starts with the function's name: "keeps calls with their results"
    cases: Callable[[Random], Iterable[Case]]  # smallest first
    judge: Callable[..., object]  # judge(answer, **case). The learner is not shown keys that start with "_"


@dataclass(frozen=True)
class Exercise:
    """The first part is the main effect: no other earns points without it.

    The last part also requires that the answer leaves its arguments as they were.
    """

    name: str
    returns: Any  # the annotation that a result must match, such as list[dict] or tuple[int, float]
    parts: tuple[Part, ...]
    hints: tuple[str, str, str]  # the concept, the approach, the steps
    why: str  # why the worked solution is right
    misconceptions: tuple[Misconception, ...] = ()  # the usual mistakes that its judges see directly
    library: tuple[Callable[..., Any], ...] = ()  # finished functions that would do the learner's work
    returns_a_new_list: bool = False  # then the last part also refuses a result that is one of the arguments
    may_edit: bool = True  # may edited copies be run to find a mistake? Not if it uses files, or is slow
