"""A learner's function, wrapped so that a judge can call it without fear."""

import sys
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from contextgrader.describe import brief
from contextgrader.diagnosis.errors import explain_error
from contextgrader.exercise import Exercise, Mistake
from contextgrader.shapes import require_type


class Raised(Mistake):
    """The answer raised `error`. A judge that expects it to may catch this."""

    def __init__(self, error: BaseException, function: Callable[..., Any]) -> None:
        detail, concept = explain_error(error, function)
        super().__init__(f"raised {type(error).__name__}", detail, concept=concept)
        self.error = error

    def instead_of(self, expected: type[BaseException]) -> Mistake:
        """The same failure, on an input for which the contract asks for another error."""
        fault = f"{self.misconception} where it should raise {expected.__name__}"
        return Mistake(fault, self.detail, concept=self.concept)


class Unwritten(Mistake):
    """A starter's `raise NotImplementedError()` is still there, in the answer or in a function it calls."""

    def __init__(self, error: NotImplementedError, exercise: Exercise) -> None:
        _, *frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        name = frames[-1].f_code.co_name if len(frames) > 1 else exercise.name
        other = "" if name == exercise.name else f"calls `{name}`, which "
        super().__init__(f"{other}is not written yet")


class UsedLibrary(Mistake):
    def __init__(self, name: str) -> None:
        concept = "The library holds the worked answer. The points are for writing your own."
        super().__init__("calls the finished library", f"It called {name}.", concept=concept)


@dataclass
class Answer:
    """Calls the function on copies of its arguments, and turns whatever goes wrong into a `Mistake`."""

    exercise: Exercise
    function: Callable[..., Any]
    must_not_modify: bool = False
    watch_library: bool = False
    outcomes: list[Any] = field(default_factory=list)  # what each call returned, or the type of its error

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        copies = _copy([*args]), _copy(kwargs)
        result = self._run(*copies)
        require_type(result, self.exercise.returns)
        if self.must_not_modify:
            lent = [*copies[0], *copies[1].values()]
            for before, after in zip([*args, *kwargs.values()], lent, strict=True):
                _require_unchanged(before, after)
            if self.exercise.returns_a_new_list and any(result is argument for argument in lent):
                concept = "A caller that adds to the result would also change its own list. Return a copy."
                raise Mistake("returned the list that it was given, not a new one", concept=concept)
        return result

    def _run(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        finished = {function.__code__ for function in self.exercise.library if self.watch_library}
        entered: set[types.CodeType] = set()
        profiler = sys.getprofile()
        if finished:
            sys.setprofile(lambda frame, *_: entered.add(frame.f_code) if frame.f_code in finished else None)
        try:
            result = self.function(*args, **kwargs)
        except Mistake:  # one of the judge's stand-ins was misused
            raise
        except NotImplementedError as error:
            raise Unwritten(error, self.exercise) from None
        except (Exception, SystemExit) as error:
            self.outcomes.append(type(error))
            raise Raised(error, self.function) from None
        finally:
            if finished:
                sys.setprofile(profiler if callable(profiler) else None)  # cProfile's cannot be put back
        if entered:
            raise UsedLibrary(min(code.co_name for code in entered))
        self.outcomes.append(result)
        return result


def _require_unchanged(before: Any, after: Any) -> None:
    if before is after or before == after:
        return
    detail = f"It was given {brief(before)}\nand left it as {brief(after)}."
    concept = "The caller still holds what it passed in. Build new lists and dicts instead."
    if isinstance(before, list) and len(before) == len(after) and any(item not in before for item in after):
        concept += " Copying a list does not copy the items in it: copy each item that you change."
    raise Mistake("modified its input", detail, concept=concept)


def _copy(value: Any) -> Any:
    """Copy plain data only. A judge's spies and stand-ins must reach the answer as themselves."""
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(_copy, value))
    return value
