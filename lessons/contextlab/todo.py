"""Let a lab write a class's methods in cells of their own."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])


def method_of(cls: type) -> Callable[[Method], Method]:
    """Install the decorated function on `cls`. While it is unwritten, the placeholder there still runs."""

    def install(function: Method) -> Method:
        current = getattr(cls, function.__name__)
        placeholder = getattr(current, "placeholder", current)

        @functools.wraps(function)
        def method(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except NotImplementedError:
                return placeholder(*args, **kwargs)

        method.placeholder = placeholder  # type: ignore[attr-defined]
        setattr(cls, function.__name__, method)
        return function

    return install
