"""The finished ContextManager. A message travels from `add` to `context` through four files:

1. core.py      the public methods, and the state
2. window.py    what is sent: a summary, the messages kept, and recalled text
3. planner.py   the decisions for one request: recall, prune, shorten, summarise
4. choosing.py  which messages stay

They use these words:

    1  user       "Here is the log."     A question is any message of the person: 1 and 2.
    2  user       "Why did it fail?"     The person's turn is their questions with no reply between: 1-2.
    3  assistant  a tool call            A step is kept or pruned whole: 1, 2, 3-4 and 5.
    4  user       its result             An exchange (the lessons' "turn") starts at a question: 1, 2-5.
    5  assistant  "The disk was full."   A tool loop is an exchange with calls in it: 2-5.

The planner hands each job to a file that you can read alone:

    meter.py      what a message costs, when to prune, and what the API's figures teach
    fitting.py    shortening oversized results
    folding.py    turning pruned messages into the summary
    recall.py     quoting pruned messages; archive.py holds them, ranking.py and cues.py choose
    repairs.py    keeping server tools, citations and images valid
    thinking.py   dropping thinking once the history before it has changed

The rest is the way in and the way out:

    intake.py         checking the caller's messages, system prompt and tools
    copying.py        the deep copy that `context` returns
    breakpoints.py    cache breakpoints, for `request`
    forgetting.py     `forget` and `rewind`
    session_file.py   `save` and `load`
    status.py         `status`, `trace` and the notebook display
"""

from contextkeeper.manager.core import ContextManager
from contextkeeper.manager.status import Status

__all__ = ["ContextManager", "Status"]
