"""Which episodes a conversation of a given length has, and in what order."""

from collections import defaultdict

from contextlab.samples.dice import Dice
from contextlab.samples.script import Episode, Script

Scene = tuple[int, Episode]  # the day, counted from 0, and what happens


def schedule(script: Script, exchanges: int, dice: Dice) -> list[Scene]:
    """Up to one day's worth, leave out extras and asides at random; beyond that, add days."""
    if exchanges > len(script.episodes):
        return _several_days(script, exchanges, dice)
    episodes = _one_day(script.episodes, dice)
    spare = dice.shuffled(episode for episode in episodes if episode.kind != "story" and not episode.fact)
    left_out = spare[: len(episodes) - exchanges]
    return [(0, episode) for episode in episodes if episode not in left_out]


def _one_day(episodes: list[Episode], dice: Dice) -> list[Episode]:
    """Shuffle the asides. Those with a fact trade places only with each other, so facts stay spread out."""
    asides = dice.shuffled(episode for episode in episodes if episode.kind == "aside")
    with_fact = (episode for episode in asides if episode.fact)
    without = (episode for episode in asides if not episode.fact)
    return [
        next(with_fact if episode.fact else without) if episode.kind == "aside" else episode
        for episode in episodes
    ]


def _several_days(script: Script, exchanges: int, dice: Dice) -> list[Scene]:
    """Repeat the day without its facts, then put each fact back on just one of the days."""
    ordinary_exchanges = exchanges - sum(episode.fact is not None for episode in script.episodes)
    ordinary: list[Scene] = []
    openings: dict[Episode, list[tuple[int, int]]] = defaultdict(list)  # (position, day) where a fact fits
    day = 0
    while len(ordinary) < ordinary_exchanges:
        first, *rest = _one_day(script.episodes, dice)
        for episode in [script.next_day if day else first, *rest]:
            if episode.fact:
                openings[episode].append((len(ordinary), day))
            elif len(ordinary) < ordinary_exchanges:
                ordinary.append((day, episode))
            else:
                break
        day += 1

    scenes = list(ordinary)
    chosen = zip(_spread(list(openings.values())), openings, strict=True)
    for (position, day), episode in sorted(chosen, key=lambda pair: pair[0], reverse=True):
        scenes.insert(position, (day, episode))
    return scenes


def _spread(openings: list[list[tuple[int, int]]]) -> list[tuple[int, int]]:
    """One opening for each fact. The first stays early; the others move as far from the rest as they can."""
    chosen = [options[rank * len(options) // len(openings)] for rank, options in enumerate(openings)]
    for rank in 2 * [*range(1, len(openings))]:
        taken = [position for other, (position, _) in enumerate(chosen) if other != rank]
        room = [min(abs(position - other) for other in taken) for position, _ in openings[rank]]
        chosen[rank] = openings[rank][room.index(max(room))]
    return chosen
