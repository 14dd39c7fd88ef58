"""CPU time to load a conversation and draw the scrubber, at two sizes ten times apart."""

import json
import time

from contextkeeper import ContextManager
from contextlab import sample
from contextlab.loading import load_conversation
from contextlab.widgets import turn_scrubber


def test_ten_times_the_messages_cost_no_more_than_ten_times_the_work(tmp_path):
    turn_scrubber(list, sample(exchanges=1), 20_000)  # loads the SDK and the tokenizer
    seconds = []
    for exchanges in (500, 5_000):
        path = tmp_path / "chat.jsonl"
        path.write_text("\n".join(map(json.dumps, sample(exchanges=exchanges).messages)), encoding="utf-8")
        start = time.process_time()
        chat = load_conversation(path)
        loaded = time.process_time()
        scrubber = turn_scrubber(ContextManager(20_000), chat, 20_000)
        drawn = time.process_time()
        assert "summarised" in scrubber.picture.alt
        print(
            f"\n{len(chat.messages):,} messages: load {loaded - start:.2f} s, replay {drawn - loaded:.1f} s"
        )
        seconds.append(drawn - start)
    assert seconds[1] < 10 * seconds[0]
