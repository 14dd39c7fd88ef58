"""Map: do the same job on every chunk, several at a time. Reduce: combine the results under a budget."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from contextkeeper.errors import BudgetError, SettingError, SummaryError
from contextlab.messages import CountText

Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # (chunks finished, chunks in all)

WORKERS = 4  # calls in flight at once; more is faster, until the API's rate limit answers 429


@dataclass(frozen=True)
class Mapped(Generic[Result]):
    """Every chunk's index is in one of the two, and both are in the order of the document."""

    results: dict[int, Result]
    failures: dict[int, Exception]


def map_chunks(
    chunks: Sequence[str],
    work: Callable[[str], Result],
    *,
    workers: int = WORKERS,
    attempts: int = 2,
    progress: Progress | None = None,
) -> Mapped[Result]:
    """Run `work` on each chunk in threads. One that raises on every attempt is reported, and stops no other.

    `progress` is called in the caller's thread: once at the start, and then as each chunk ends.
    """
    if workers < 1 or attempts < 1:
        raise SettingError(f"workers is {workers} and attempts is {attempts}; both must be 1 or more.")
    if isinstance(chunks, str):
        raise SettingError("chunks is one string, which would be a call a character; use chunk_text first.")

    def attempt(chunk: str) -> Result:
        for _ in range(attempts - 1):
            with suppress(Exception):  # the last attempt's error is the one reported
                return work(chunk)
        return work(chunk)

    report = progress or (lambda *_: None)
    pool = ThreadPoolExecutor(workers)
    try:
        report(0, len(chunks))
        futures = [pool.submit(attempt, chunk) for chunk in chunks]
        for finished, _ in enumerate(as_completed(futures), 1):
            report(finished, len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)  # after an interrupt, start no more paid calls
    mapped: Mapped[Result] = Mapped({}, {})
    for index, future in enumerate(futures):
        try:
            mapped.results[index] = future.result()
        except Exception as error:
            mapped.failures[index] = error
    return mapped


def print_progress(finished: int, total: int) -> None:
    """A bar that redraws itself on standard output. It shows no times, so a notebook's output is stable."""
    filled = 20 * finished // total if total else 20
    end = "\n" if finished == total else ""
    print(f"\r[{'#' * filled:.<20}] {finished:,} of {total:,} chunks", end=end, flush=True)


def reduce_texts(
    texts: list[str], budget_tokens: int, count: CountText, combine: Callable[[list[str]], str]
) -> str:
    """Combine any number of texts into one. Never give one call to combine more than budget_tokens.

    combine(a list of texts) returns one text. The size of a call is the sum of count(text).
    Repeat this round until one text is left, and return that text:
    1. If any one text is over the budget, raise BudgetError.
    2. Split the texts into groups, in order. Fill each group until the next text does not fit.
    3. Call combine on every group, even a group of one text. The results are the new texts.
    4. If the round made neither the number of texts nor their total tokens smaller, raise SummaryError.
    If there is only one text, return it with no call. If there is none, return "". Do not modify texts.
    Example: five texts of 10 tokens, a budget of 25 and results of 5 tokens need 3 calls, then 1 call.
    """
    ### BEGIN SOLUTION
    while len(texts) > 1:
        sizes = [count(text) for text in texts]
        if max(sizes) > budget_tokens:
            raise BudgetError(f"one text is {max(sizes):,} tokens but budget_tokens is {budget_tokens:,}.")
        groups: list[list[str]] = []
        room_tokens = -1
        for text, size in zip(texts, sizes, strict=True):
            if size > room_tokens:
                groups.append([])
                room_tokens = budget_tokens
            groups[-1].append(text)
            room_tokens -= size
        texts = [combine(group) for group in groups]
        if len(texts) == len(sizes) and sum(map(count, texts)) >= sum(sizes):
            raise SummaryError(
                f"{len(texts):,} texts are not shrinking, and no two fit {budget_tokens:,} tokens; "
                "ask for shorter results or raise budget_tokens."
            )
    return texts[0] if texts else ""
    ### END SOLUTION
