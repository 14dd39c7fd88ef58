"""The open challenge: any harness that finishes the jobs inside the limit."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextlab.agents.runs import MAX_REQUESTS, AgentRun
from contextlab.material.nursery.jobs import morning_job
from contextlab.messages import text_of
from contextlab.tokenizer import count_tokens

LIMIT_TOKENS = 2_000
# For four alarms. The lesson's pieces put together need over 31,000; four designs with a better search
# need from 16,000 to 25,000. The seed changes these figures by about 1%.
TARGET_TOKENS = 27_000

DEFINITIONS = Misconception(
    "filled the window with tool definitions", "Send only the tools that are needed now."
)
LARGE_RESULT = Misconception(
    "let one large result fill the window", "Offload it, or use a tool that returns less."
)
LONG_HISTORY = Misconception(
    "let the history outgrow the window", "Small steps add up. Prune them, or start a new window."
)
CIRCLE = Misconception("let the agent go in a circle", "A fact that leaves the request is looked up again.")


def jobs(rng: Random) -> Iterator[Case]:
    return ({"seed": rng.randrange(1_000), "alarms": alarms} for alarms in (1, 5))


def four_alarms(rng: Random) -> Iterator[Case]:
    yield {"seed": rng.randrange(1_000), "alarms": 4}


def is_thrifty(finish_job: Answer, seed: int, alarms: int) -> None:
    run = finishes(finish_job, seed, alarms)
    if run.tokens > TARGET_TOKENS:
        spent = sum((Counter(request.parts) for request in run.requests), Counter[str]())
        shares = ", ".join(f"{part} {tokens:,}" for part, tokens in spent.most_common())
        detail = f"It used {run.tokens:,} tokens in {len(run.requests)} requests. Of the input: {shares}."
        concept = "Every request sends the tools and the task again, so fewer requests save the most."
        raise Mistake(f"spent more than {TARGET_TOKENS:,} tokens on four alarms", detail, concept=concept)


def finishes(finish_job: Answer, seed: int, alarms: int) -> AgentRun:
    run = AgentRun(morning_job(seed, alarms), LIMIT_TOKENS)
    try:
        finish_job(run)
    except Raised:
        if not run.requests or not run.requests[-1].fault:
            raise
    if not run.requests:
        raise Mistake("sent no request", "The agent must do the job: call run.loop, or use run.api.")
    if not run.done:
        picture = f"To see the run: watch(finish_job, morning_job({seed}, {alarms}), {LIMIT_TOKENS})"
        raise diagnosis(run, f"Outcome: {run.outcome}\n{picture}")
    return run


def diagnosis(run: AgentRun, detail: str) -> Mistake:
    """What ended this run, as far as its requests show."""
    last = run.requests[-1]
    if not last.fault:
        missing = [fact for fact in run.job.facts if fact not in run.report.splitlines()]
        concept = "Only the agent's last reply counts, even if you run several loops."
        detail = f"{detail}\nThe last reply leaves out {brief(missing)}."
        return Mistake("did not get every fact into the agent's last report", detail, concept=concept)
    if len(run.requests) == MAX_REQUESTS:
        found = Counter(
            line for request in run.requests for line in request.words.splitlines() if "Found:" in line
        )
        if max(found.values(), default=0) > 2:  # a sub-agent and its parent each say a fact once
            return CIRCLE.seen(detail)
        return Mistake("ran out of requests", detail)
    if not any(words in last.fault for words in ("too long", "cut off")):
        return Mistake("sent a request that the API refuses", detail)
    if last.parts["tool definitions"] > 0.7 * LIMIT_TOKENS:
        return DEFINITIONS.seen(detail)
    newest_tokens = count_tokens(text_of(last.body["messages"][-1:]))
    return (LARGE_RESULT if newest_tokens > 0.25 * LIMIT_TOKENS else LONG_HISTORY).seen(detail)


FINISH_JOB = Exercise(
    "finish_job",
    returns=str | None,
    parts=(
        Part("finishes", f"finishes the jobs in a window of {LIMIT_TOKENS:,} tokens", jobs, finishes),
        Part("thrifty", f"does four alarms in at most {TARGET_TOKENS:,} tokens", four_alarms, is_thrifty),
    ),
    misconceptions=(DEFINITIONS, LARGE_RESULT, LONG_HISTORY, CIRCLE),
    hints=(
        "Three things can fill the window, and each has its own colour in the picture. Fix the one that "
        "stops the run, and look again.",
        "For the definitions: find_tools, or choose the tools from the task. For results: offloading, "
        "or a better search. For the history: notes, sub-agents, or the agent's own 'Found' lines. To spend "
        "less, count the requests that each fact needs.",
        "One design: the main loop has only `delegate`. It starts a sub-agent with two tools: the get_ tool "
        "that the sub-task names, and a search that returns only the matches from files with one or two "
        "matches. With no read_file, the agent searches, and one call finds each fact.",
    ),
    why="Each part of the request has its cure: few definitions, small results, and a history that starts "
    "again for each alarm. A search that returns the right line at once also halves the number of requests.",
    may_edit=False,
)
