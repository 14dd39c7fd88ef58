"""How many memories should a request carry? Ask the same questions with each number, and measure."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from contextkeeper.claude import ask, require_sync
from contextkeeper.errors import SettingError, check_functions, check_whole
from contextkeeper.passages import with_passages
from contextlab.errors import ContextLabError
from contextlab.material.questions import Question
from contextlab.messages import reply_text
from contextlab.models import MAIN_MODEL, model_info
from contextlab.pictures import Picture, note, stack, table
from contextlab.pictures.base import Pictured
from contextlab.pricing import dollars, prompt_tokens

COUNTS = (0, 3, 5, 10, 15)
SYSTEM = "Answer briefly from the notes, in their own words. If they do not hold the answer, say so."
MAX_FAILURES_IN_A_ROW = 3


class ExperimentError(ContextLabError):
    """A trial gave no whole answer, or no question got through all its trials."""


def run_trials(
    cases: list[Any], settings: list[Any], attempt: Callable[[Any, Any], Any], clock: Callable[[], float]
) -> list[tuple[Any, Any, Any, float]]:
    """Try every case with every setting, once. Return a (case, setting, result, seconds) for each, as run.

    `attempt(case, setting)` gives the result, and seconds is how far `clock()` moved during that call.
    Be fair to the settings, since a service has slow spells and a first call warms it for the next: finish
    one case before starting another, and let the settings take turns to go first, so that each is first
    as often as any other, give or take one.
    Trials cost money. If attempt raises an Exception, that exception is the result, and the rest still
    run; only the user's KeyboardInterrupt stops them. Assume at least one setting. Do not modify the lists.
    Example: cases [a, b] and settings [0, 3] may run as (a, 0), (a, 3), (b, 3), (b, 0).
    """
    ### BEGIN SOLUTION
    trials = []
    for number, case in enumerate(cases):
        first = number % len(settings)
        for setting in settings[first:] + settings[:first]:
            started = clock()
            try:
                result = attempt(case, setting)
            except Exception as error:
                result = error
            trials.append((case, setting, result, clock() - started))
    return trials
    ### END SOLUTION


@dataclass(frozen=True)
class Trial:
    question: Question
    answer: str
    has_evidence: bool  # was all that the question needs in the request?
    is_right: bool  # by the judge
    tokens: int  # input, cached or not
    dollars: float
    seconds: float


@dataclass(frozen=True, repr=False)
class Experiment(Pictured):
    trials: dict[int, list[Trial]]  # by number of memories; every list has the same questions, in order
    failures: dict[str, Exception]  # the questions left out of all the lists, and why

    def values(self, count: int, measure: str) -> list[float]:
        """One field of Trial, such as "is_right", for each question."""
        return [float(getattr(trial, measure)) for trial in self.trials[count]]

    def curve(self, measure: str = "is_right") -> dict[int, tuple[float, float]]:
        """For each number of memories, the mean tokens and the percentage of questions that pass."""
        return {
            count: (fmean(self.values(count, "tokens")), 100 * fmean(self.values(count, measure)))
            for count in self.trials
        }

    def picture(self, latency: bool = True) -> Picture:
        """The results as a table. Leave out the latency where no real model answered."""
        header = ["memories", "evidence sent", "answered right", "input tokens", "cost of 1,000 questions"]
        header += ["median seconds"] if latency else []
        rows = [
            (
                count,
                f"{sum(trial.has_evidence for trial in trials)} of {len(trials)}",
                f"{sum(trial.is_right for trial in trials)} of {len(trials)}",
                round(fmean(trial.tokens for trial in trials)),
                f"${1_000 * fmean(trial.dollars for trial in trials):,.2f}",
                f"{median(trial.seconds for trial in trials):.2f}",
            )[: len(header)]
            for count, trials in self.trials.items()
        ]
        notes = []
        if self.failures:
            question, error = next(iter(self.failures.items()))
            notes.append(f"Questions left out: {len(self.failures)}. The first, {question!r}, met: {error}")
        return stack(table(header, rows), *map(note, notes))


def quotes_evidence(question: Question, answer: str) -> bool:
    """The default judge. It ignores case and spacing, but marks a paraphrase wrong."""

    answer, *evidence = (" ".join(text.casefold().split()) for text in (answer, *question.evidence))
    return all(words in answer for words in evidence)


def memory_experiment(
    client: Any,
    questions: Iterable[Question],
    rank: Callable[[Question], Iterable[object]],
    counts: Iterable[int] = COUNTS,
    *,
    judge: Callable[[Question, str], bool] = quotes_evidence,
    model: str = MAIN_MODEL,
    system: str = SYSTEM,
    max_tokens: int = 2_000,
    clock: Callable[[], float] = time.perf_counter,
) -> Experiment:
    """Ask each question with its best 0, 3, 5, ... memories: one request a question and count.

    `rank(question)` gives memories or strings, best first, and `judge(question, answer)` marks a reply.
    A question with a failed trial is left out at every count, so that the counts stay comparable.
    After MAX_FAILURES_IN_A_ROW, nothing more is sent, and what was finished is returned.
    """
    asked, numbers = list(questions), list(dict.fromkeys(counts))
    _check(client, asked, numbers, model)
    check_functions(rank=rank, judge=judge)
    ranked = [_texts(rank(question)) for question in asked]  # before anything is paid for or timed
    streak: list[Exception] = []

    def uncut(reply: Any) -> Any:
        if reply.stop_reason == "max_tokens":
            raise ExperimentError(f"the answer was cut off at max_tokens={max_tokens:,}; raise it.")
        return reply

    def attempt(index: int, count: int) -> Any:
        if len(streak) >= MAX_FAILURES_IN_A_ROW:
            raise streak[-1]
        prompt = with_passages(asked[index].text, ranked[index][:count])["content"]
        try:
            reply = ask(client, model, prompt, max_tokens, read=uncut, system=system)
        except Exception as error:
            streak.append(error)
            raise
        streak.clear()
        return reply

    def measured(index: int, count: int, reply: Any, seconds: float) -> Trial:
        question, answer = asked[index], reply_text(reply)
        has_evidence = quotes_evidence(question, "\n".join(ranked[index][:count]))
        cost = prompt_tokens(reply.usage), dollars(reply.usage, model), seconds
        return Trial(question, answer, has_evidence, bool(judge(question, answer)), *cost)

    judge(asked[0], "A trial answer.")  # a broken judge should fail now, not once the money is spent
    done: dict[tuple[int, int], Trial] = {}
    failed: dict[int, Exception] = {}
    for index, count, result, seconds in run_trials(list(range(len(asked))), numbers, attempt, clock):
        if isinstance(result, Exception):
            failed.setdefault(index, result)
            continue
        try:
            done[index, count] = measured(index, count, result, seconds)
        except Exception as error:  # a judge may be a model, and fail like one
            failed.setdefault(index, error)
    whole = [index for index in range(len(asked)) if index not in failed]
    if not whole:
        cause = failed[0]
        raise ExperimentError(f"no question got through all its trials. The first met: {cause}") from cause
    trials = {count: [done[index, count] for index in whole] for count in sorted(numbers)}
    return Experiment(trials, {asked[index].text: error for index, error in failed.items()})


def _check(client: Any, questions: Sequence[Question], counts: Sequence[int], model: str) -> None:
    model_info(model)  # it must have a price
    require_sync(client, "memory_experiment")
    if not questions or not counts:
        raise SettingError(f"there are {len(questions)} questions and {len(counts)} counts; both are needed.")
    for count in counts:
        check_whole("a count", count, 0)
    for question in questions:
        evidence = getattr(question, "evidence", None)
        phrases = evidence if isinstance(evidence, Collection) and not isinstance(evidence, str) else ()
        if not phrases or not all(isinstance(words, str) and words.strip() for words in phrases):
            raise SettingError(f"{question!r:.100} must be a Question with a tuple of evidence: ('500 mg',).")


def _texts(memories: Iterable[object]) -> list[str]:
    if isinstance(memories, str) or not isinstance(memories, Iterable):
        raise SettingError(f"rank gave {memories!r:.60}, but must give a list of memories, best first.")
    return [str(memory) for memory in memories]
