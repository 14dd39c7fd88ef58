"""What the offline API costs in CPU time, beside the SDK's own share of a request."""

import subprocess
import sys
import time

import anthropic
import httpx2

from contextlab.api import client
from contextlab.extractive import summarize_text
from contextlab.messages import text_of, user
from contextlab.samples import sample
from contextlab.tokenizer import count_tokens
from support.offline_api import send


def cpu_seconds(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def test_loading_the_tokenizer():
    code = (
        "import time; start = time.process_time(); from contextlab.tokenizer import count_tokens;"
        "count_tokens('a'); count_tokens('a', __import__('contextlab.models').models.OLDER_MODEL);"
        "print(time.process_time() - start)"
    )
    seconds = float(subprocess.check_output([sys.executable, "-c", code]))
    print(f"\nimporting contextlab and loading both vocabularies: {seconds:.2f} s")
    assert seconds < 0.6


def test_a_request_and_a_summary_grow_with_the_history_and_no_faster():
    api, canned = client(), send(client(), "hello").to_dict()
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, json=canned))
    bare = anthropic.Anthropic(
        api_key="x", base_url=api.base_url, http_client=httpx2.Client(transport=transport)
    )

    def measure(exchanges):
        messages = [*sample(exchanges=exchanges).messages, user("Which port does the database listen on?")]
        text = text_of(messages)
        ours = cpu_seconds(lambda: send(api, messages, cache_control={"type": "ephemeral"}))
        sdk = cpu_seconds(lambda: send(bare, messages))
        summary = cpu_seconds(lambda: summarize_text(text, 400, count_tokens))
        print(f"\n{exchanges} exchanges, {count_tokens(text):,} tokens: ", end="")
        print(f"request {ours * 1e3:.0f} ms (SDK alone {sdk * 1e3:.0f} ms), summary {summary * 1e3:.0f} ms")
        return ours, summary

    for small, large in zip(measure(48), measure(480), strict=True):
        assert large < 20 * small
