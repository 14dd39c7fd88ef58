"""The finished ContextManager. A message travels from `add` to `context` through four files:

1. core.py      the public methods, and the state
2. window.py    what is sent: a summary, the messages kept, and recalled text
3. planner.py   one turn's decisions: recall, prune, shorten, summarise
4. choosing.py  which messages stay

The planner hands each job to a file that you can read alone:

    meter.py      what a message costs, when to prune, and what the API's figures teach
    fitting.py    shortening oversized results
    folding.py    turning pruned messages into the summary
    recall.py     quoting pruned messages; archive.py holds them, ranking.py and cues.py choose
    repairs.py    keeping server tools, citations and images valid
    thinking.py   dropping thinking once the history before it has changed

The rest is the way in and the way out:

    intake.py         checking the caller's messages, system prompt and tools
    breakpoints.py    cache breakpoints, for `request`
    forgetting.py     `forget` and `rewind`
    session_file.py   `save` and `load`
    status.py         `status`, `trace` and the notebook display
"""

from contextkeeper.manager.core import ContextManager
from contextkeeper.manager.status import Status

__all__ = ["ContextManager", "Status"]
