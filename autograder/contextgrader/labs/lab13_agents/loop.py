"""The tool loop."""

from collections.abc import Iterator
from random import Random
from typing import Any

from contextgrader.answer import Answer, Raised
from contextgrader.describe import brief
from contextgrader.exercise import Case, Exercise, Misconception, Mistake, Part
from contextgrader.labs.histories import WORDS
from contextgrader.shapes import require_type
from contextlab.agents.files import file_tools
from contextlab.agents.runs import AgentRun, Job
from contextlab.agents.tools import Tool
from contextlab.api import client, ledger
from contextlab.messages import Block, Message, block_text, blocks, text_block, text_of, tool_use, user

MARK = "A note from the manager."

ASKS_ONCE = Misconception(
    "stopped while the agent was still calling tools",
    'While stop_reason is "tool_use", the model is waiting for results.',
)
HIDES_ERROR = Misconception(
    "hid the error's message from the model", "The model can act on an error only if it can read the message."
)
NO_STEP_LIMIT = Misconception(
    "sent more than max_steps requests", "An agent can go round in a circle, and every request costs money."
)
NO_CALL = Misconception(
    "sent a tool result without its call",
    "The whole reply, with its calls, must come before the results. Each result has the id of its call.",
)
NO_RESULT = Misconception(
    "left a call without a result",
    "One reply can hold several calls. Each needs a result, even one that failed.",
)
REFUSALS = {  # by words of the API's refusal
    "unexpected `tool_use_id`": NO_CALL,
    "without `tool_result`": NO_RESULT,
    "at least one message": Misconception("did not add the task", "The history starts with the task."),
    "must end with a user message": Misconception(
        "did not send the results in a user message",
        "Tool results have the role `user`, though no person wrote them.",
    ),
}


class Manager:
    """Keeps everything, and adds a mark to each request to show that the request came from here."""

    def __init__(self) -> None:
        self.messages: list[Message] = []

    def add(self, message: Message) -> None:
        require_type(message, dict, "gave manager.add")
        if isinstance(message.get("content"), dict):
            concept = "A message's content is a string or a list of blocks, even if there is only one block."
            raise Mistake("made a message whose content is one block, not a list", concept=concept)
        if not all(isinstance(block, dict) for block in blocks(message)):
            concept = "plain(reply.content) turns the SDK's objects into dicts."
            raise Mistake(
                "gave manager.add blocks that are not dicts", f"Got {brief(message)}.", concept=concept
            )
        self.messages.append(message)

    def context(self) -> list[Message]:
        return [user(MARK), *self.messages] if self.messages else []


def run_loop(run_agent: Answer, *args: Any) -> str:
    """Call the answer, and explain a request that the API refused."""
    try:
        return str(run_agent(*args))
    except Raised as raised:
        for words, misconception in REFUSALS.items():
            if words in str(raised.error):
                raise misconception.seen(raised.detail) from None
        raise


def jobs(rng: Random) -> Iterator[Case]:
    for hops in (1, 3):
        names = rng.sample(WORDS, hops + 1)
        facts = [f"{names[hop]} next={names[hop + 1]}" for hop in range(hops)]
        files = {f"{name}.txt": fact for name, fact in zip(names, facts, strict=False)}
        yield {"task": f"Find the next of {names[0]}{', then its next' * (hops - 1)}.", "files": files}


def finishes(run_agent: Answer, task: str, files: dict[str, str]) -> None:
    run = AgentRun(Job(task, tuple(files.values()), file_tools(files), files), max_requests=12)
    manager = Manager()
    try:
        said = run_loop(run_agent, run.api, task, run.tools, manager, 10)
    except Raised:
        if len(run.requests) < 10:
            raise
        said = ""
    if not run.requests:
        raise Mistake("sent no request", "Expected a call of api.messages.create.")
    if not all(request.body.get("tools") for request in run.requests):
        concept = "The API keeps nothing between requests, so each one needs the tool definitions."
        raise Mistake("did not offer the tools", concept=concept)
    if not all(MARK in text_of(request.body["messages"]) for request in run.requests):
        concept = "A manager can prune only if each request comes from it."
        raise Mistake("did not send manager.context()", concept=concept)
    if len(run.requests) > 1 and run.requests[0].body["messages"] == run.requests[1].body["messages"]:
        concept = "Add the reply and the results to the manager, and ask it for the context at every step."
        raise Mistake("sent the same request again", concept=concept)
    if not run.done:
        detail = f"Its last request ended with {brief(run.requests[-1].body['messages'][-1])}."
        if run.requests[-1].calls:
            raise ASKS_ONCE.seen(detail)
        raise Mistake("did not give the agent what its tools returned", detail)
    if said != run.report:
        detail = f"Expected {brief(run.report)}, got {brief(said)}."
        raise Mistake("did not return the text of the last reply", detail)
    if manager.messages[-1]["role"] != "assistant":
        concept = "The manager needs every message. Otherwise the next task starts without this answer."
        raise Mistake("did not give the last reply to manager.add", concept=concept)


def shop() -> list[Tool]:
    def look_up(item: str) -> str:
        """Find an item."""
        return f"{item} is in stock"

    def fail(item: str) -> str:
        """Always fails."""
        raise ValueError(f"{item} is locked")

    return [look_up, fail]


def rough_replies(rng: Random) -> Iterator[Case]:
    for names in (["look_up"] * 2, ["fail"], ["no_such_tool"], ["look_up", "fail", "look_up"]):
        yield {"calls_in_one_reply": list(zip(names, rng.sample(WORDS, len(names)), strict=True))}


def answers_every_call(run_agent: Answer, calls_in_one_reply: list[tuple[str, str]]) -> None:
    uses = [tool_use(f"c{n}", name, item=item) for n, (name, item) in enumerate(calls_in_one_reply)]
    api, manager = client(replies=[[text_block("Let me see."), *uses], "Done."]), Manager()
    try:
        run_loop(run_agent, api, "Go.", shop(), manager, 5)
    except Raised as raised:
        concept = "Tell the model what went wrong, in a result with is_error=True. It can often recover."
        if "is locked" in str(raised.error):
            raise Mistake("let a tool's error end the loop", raised.detail, concept=concept) from None
        if any(use["name"] == "no_such_tool" for use in uses):
            raise Mistake("failed on a tool that does not exist", raised.detail, concept=concept) from None
        raise
    answers = [message for message in manager.messages[1:] if message["role"] == "user"]
    if len(answers) != 1:
        concept = "The results of one reply go back together, in one user message."
        raise Mistake("split the results over several messages", f"Got {brief(answers)}.", concept=concept)
    results = {block.get("tool_use_id"): block for block in blocks(answers[0])}
    for use in uses:
        _judge_result(use, results[use["id"]])


def _judge_result(use: Block, result: Block) -> None:
    got, fails = f"For {use['name']} it sent {result}.", use["name"] != "look_up"
    if bool(result.get("is_error")) != fails:
        mistake = "did not mark a failed call with is_error" if fails else "marked a good result as an error"
        raise Mistake(mistake, got)
    if use["name"] == "fail" and f"{use['input']['item']} is locked" not in block_text(result):
        raise HIDES_ERROR.seen(got)
    if not fails and f"{use['input']['item']} is in stock" not in block_text(result):
        raise Mistake("did not give the agent what its tools returned", got)


def long_runs(rng: Random) -> Iterator[Case]:
    for max_steps in (1, rng.randint(2, 4)):
        for needed in (max_steps + 1, max_steps):
            yield {"max_steps": max_steps, "requests_that_the_job_needs": needed}


def stops(run_agent: Answer, max_steps: int, requests_that_the_job_needs: int) -> None:
    calls = [[tool_use(f"c{n}", "look_up", item="parcel")] for n in range(requests_that_the_job_needs - 1)]
    api, too_long = client(replies=[*calls, "Done."]), requests_that_the_job_needs > max_steps
    try:
        said: str | None = run_loop(run_agent, api, "Go.", shop(), Manager(), max_steps)
    except Raised as raised:
        if not isinstance(raised.error, RuntimeError):
            if too_long and len(ledger(api).calls) == max_steps:
                raise Mistake("did not raise RuntimeError at the step limit", raised.detail) from None
            raise
        said = None
    sent = len(ledger(api).calls)
    if sent > max_steps:
        raise NO_STEP_LIMIT.seen(f"It sent {sent}.")
    if sent < max_steps or (said is None and not too_long):
        raise Mistake("gave up too early", f"It stopped after {sent} of {max_steps} allowed requests.")
    if too_long and said is not None:
        concept = "The caller must be able to tell an unfinished job from an answer."
        raise Mistake("returned although the job was not finished", f"Got {brief(said)}.", concept=concept)


RUN_AGENT = Exercise(
    "run_agent",
    returns=str,
    parts=(
        Part("finishes", "takes the agent from the task to its report", jobs, finishes),
        Part("answers", "answers every call, even one that fails", rough_replies, answers_every_call),
        Part("stops", "stops after max_steps requests", long_runs, stops),
    ),
    misconceptions=(ASKS_ONCE, HIDES_ERROR, NO_STEP_LIMIT, NO_CALL, NO_RESULT),
    hints=(
        "The lesson did one step by hand. Which of those lines happen once, and which at every step?",
        "A step is: send, add the reply, and return if it calls no tool. Otherwise run each call and add "
        "one user message. A small helper that turns one call into one result keeps the loop short.",
        "Add user(task). In `for _ in range(max_steps)`, send manager.context() with the definitions, and "
        "add assistant(plain(reply.content)). For each tool_use block, call the tool named block.name with "
        "**block.input inside try/except, and make a tool_result(block.id, ...). Raise after the loop.",
    ),
    why="The manager sees every message and writes every request, so any manager can be put in. Each call "
    "gets a result, so the history stays valid and the model learns of a failure. The `for` loop puts a "
    "limit on what a confused agent can spend.",
)
