"""A whole replay at once: how large its requests were, and how it ended."""

from collections.abc import Mapping
from dataclasses import dataclass

from contextlab.facts import Conversation
from contextlab.pictures import Picture, fact_chips, line_chart, note, stack, table
from contextlab.pictures.base import GREEN, RED, Pictured
from contextlab.simulation.replay import Manager, Replay, Strategy
from contextlab.simulation.request import Request


@dataclass(frozen=True, repr=False)
class Run(Pictured):
    """The requests of one replay, up to the first that was refused."""

    limit_tokens: int
    requests: list[Request]

    @property
    def last(self) -> Request:
        return self.requests[-1]

    @property
    def total_tokens(self) -> int:
        return sum(request.tokens for request in self.requests)

    @property
    def tokens_by_turn(self) -> dict[int, int]:
        """The size of each turn's last request."""
        return {request.turn: request.tokens for request in self.requests}

    def picture(self) -> Picture:
        sizes = line_chart(
            {"request": self.tokens_by_turn},
            title="How large was each request?",
            x_label="turn",
            y_label="input tokens",
            levels={"limit": self.limit_tokens},
        )
        if self.last.refusal:
            verdict = note(f"✗ The API refused turn {self.last.turn}: {self.last.refusal}", RED)
            nothing = stack(
                fact_chips(self.last.told, []),
                title="The request was refused, so the model saw none of these facts",
            )
            return stack(sizes, verdict, nothing)
        verdict = note(f"✓ All {self.last.turn} turns were accepted. In the last request:", GREEN)
        return stack(sizes, verdict, fact_chips(self.last.told, self.last.surviving))


def simulate(manager: Manager | Strategy, conversation: Conversation, limit_tokens: int) -> Run:
    """Make a request after each of the user's turns, until the offline API's rules refuse one."""
    replay = Replay(manager, conversation, limit_tokens)
    for _ in range(len(replay)):
        request = replay.step()
        if request.error:
            raise request.error
        if request.refusal:
            break
    return Run(limit_tokens, replay.requests)


def compare(
    managers: Mapping[str, Manager | Strategy], conversation: Conversation, limit_tokens: int
) -> Picture:
    """Replay one conversation through each fresh manager or strategy, and tabulate how it ends."""
    rows: list[tuple[object, ...]] = []
    for name, manager in managers.items():
        try:
            run = simulate(manager, conversation, limit_tokens)
        except NotImplementedError:
            rows.append((name, "not written yet", "", "", ""))
            continue
        if run.last.refusal:
            rows.append((name, f"refused at turn {run.last.turn}", "", "", ""))
        else:
            facts = f"{len(run.last.surviving)} of {len(run.last.told)}"
            largest = max(request.tokens for request in run.requests)
            rows.append((name, "finished", facts, largest, run.total_tokens))
    header = ("strategy", "outcome", "facts at the end", "largest request (tokens)", "all requests (tokens)")
    return table(header, rows)
