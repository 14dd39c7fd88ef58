"""A learner's function, wrapped so that a judge can call it without fear."""

import sys
import traceback
import types
import typing
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from contextgrader.describe import brief
from contextgrader.exercise import Exercise, Mistake


class Raised(Mistake):
    """The answer raised `error`. A judge that expects it to may catch this."""

    def __init__(self, error: BaseException, function: Callable[..., Any]) -> None:
        filename = getattr(getattr(function, "__code__", None), "co_filename", None)
        lines = [
            frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename
        ]
        where = f"\nIt happened at: {lines[-1]}" if lines and lines[-1] else ""
        super().__init__(f"raised {type(error).__name__}", f"It said: {str(error)[:300]}{where}")
        self.error = error


class Answer:
    """Calls the function on copies of its arguments, and turns whatever goes wrong into a `Mistake`."""

    def __init__(self, exercise: Exercise, function: Callable[..., Any], *, must_not_modify: bool) -> None:
        self.exercise, self.function, self.must_not_modify = exercise, function, must_not_modify
        self.watch_library = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = [*args], kwargs
        copies = _copy(given[0]), _copy(kwargs)
        result = self._run(*copies)
        if not _matches(result, self.exercise.returns):
            expected = getattr(self.exercise.returns, "__name__", None)
            if typing.get_args(self.exercise.returns) or not expected:
                expected = str(self.exercise.returns)
            advice = (
                "A function that reaches its end without `return` returns None." if result is None else ""
            )
            raise Mistake(
                "returned the wrong type", f"Expected {expected}, got {brief(result)}.", concept=advice
            )
        if self.must_not_modify and copies != given:
            pairs = zip([*args, *kwargs.values()], [*copies[0], *copies[1].values()], strict=True)
            before, after = next(pair for pair in pairs if pair[0] is not pair[1] and pair[0] != pair[1])
            raise Mistake(
                "modified its input",
                f"It was given {brief(before)} and left it as {brief(after)}.",
                concept="The caller still holds what it passed in. Build new lists and dicts instead.",
            )
        return result

    def _run(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        finished = {function.__code__ for function in self.exercise.library if self.watch_library}
        entered: set[types.CodeType] = set()
        profiler = sys.getprofile()
        if finished:
            sys.setprofile(lambda frame, *_: entered.add(frame.f_code) if frame.f_code in finished else None)
        try:
            result = self.function(*args, **kwargs)
        except NotImplementedError:
            raise Unwritten("is not written yet") from None
        except (Exception, SystemExit) as error:
            raise Raised(error, self.function) from None
        finally:
            if finished:
                sys.setprofile(profiler if callable(profiler) else None)  # cProfile's cannot be put back
        if entered:
            concept = "The library holds the worked answer. The points are for writing your own."
            raise Mistake(
                "calls the finished library",
                f"It called {min(code.co_name for code in entered)}.",
                concept=concept,
            )
        return result


class Unwritten(Mistake):
    """The starter's `raise NotImplementedError()` is still there."""


def _copy(value: Any) -> Any:
    """Copy plain data only. A judge's spies and stand-ins must reach the answer as themselves."""
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(_copy, value))
    return value


def _matches(value: Any, annotation: Any) -> bool:
    """Like isinstance, for annotations such as list[dict]. NumPy's numbers are numbers; True is not."""
    kind, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if kind in (types.UnionType, typing.Union):
        return any(_matches(value, option) for option in inner)
    if kind is not None and not isinstance(value, kind):
        return False
    if kind is dict:
        return all(_matches(key, inner[0]) and _matches(item, inner[1]) for key, item in value.items())
    if kind is tuple and ... not in inner:
        return len(value) == len(inner) and all(map(_matches, value, inner))
    if kind in (list, set, tuple):
        return all(_matches(item, inner[0]) for item in value)
    if annotation in (int, float):
        return isinstance(value, Integral if annotation is int else Real) and not isinstance(value, bool)
    return annotation is Any or kind is not None or isinstance(value, annotation or types.NoneType)
