"""The public functions, in CPU time, on a lesson's input and on ten times as much. Each is its own peer."""

import inspect
import json
import time
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from random import Random

import pytest

import contextkeeper as keeper
import contextlab as lab
from contextkeeper.findings import PRIORITIES
from contextkeeper.pruning import shorten
from contextlab.material import patients
from contextlab.material.inspection import read_chunk
from contextlab.material.questions import Question

TIMED_ELSEWHERE = {"embed", "cross_encode"}  # a model's time, not ours
count = keeper.estimate_text
count_message = partial(keeper.estimate_message, count=count)


def total(messages):
    return sum(map(count_message, messages))


def calls(scale, seed, folder):
    """For each function, its arguments. A new seed gives new text, which no cache has seen."""
    rng, size = Random(seed), 40 * scale
    talk = lab.sample("care", exchanges=size, seed=seed)
    messages, text = talk.messages[:-1], lab.text_of(talk.messages)
    lines = [line for line in text.splitlines() if line.strip()]
    summary = " ".join(lines[::10])
    facts = {fact.label: fact.value for fact in talk.facts}
    numbers = [rng.randint(50, 900) for _ in range(size)]
    scores = [rng.random() for _ in lines]
    turns = [(n, n // 2) for n in numbers]
    sessions = [keeper.Session(str(date(2020, 1, 1) + timedelta(n)), lines[n]) for n in range(size)]
    memories = [replace(m, text=f"{m.text} ({n})") for n in range(scale) for m in patients.MEMORIES]
    documents = {
        str(n): {"abstract": line[:40], "overview": line[:99], "detailed": line, "full": line}
        for n, line in enumerate(lines)
    }
    findings = [keeper.Finding(line, PRIORITIES[0], (n,)) for n, line in enumerate(lines)]
    big_result = [
        lab.user("Read it."),
        lab.assistant([lab.tool_use("a", "read")]),
        lab.user([lab.tool_result("a", text)]),
    ]
    request = {"model": lab.MAIN_MODEL, "messages": messages}
    api, budget = lab.client(), 2_000 * scale
    path = Path(folder, f"sessions-{scale}-{seed}.json")
    keeper.add_session(path, sessions[0])
    stored = json.loads(path.read_bytes())
    keeper.save_json(path, stored | {"sessions": [{"when": s.when, "summary": s.summary} for s in sessions]})
    question = "What is she allergic to?"

    def window(history):
        return keeper.sliding_window(history[-40:], 6)

    def count_session(session):
        return count(session.summary)

    return {
        keeper.add_session: (path, keeper.Session("2026-01-01", "Done.")),
        keeper.allocate: (9_000, {"reply": 500}, dict.fromkeys(documents, 300), dict.fromkeys(documents, 2)),
        keeper.answer_interrupted: (messages,),
        keeper.billed_input: (turns, 100),
        keeper.break_even_turn: (list(enumerate(numbers, 1)), list(enumerate(numbers[::-1], 1))),
        keeper.build_tiers: (text,),
        keeper.cache_reads: (
            [lines[n : n + 20] for n in range(size)],
            dict.fromkeys(lines, 50),
            list(range(size)),
            9,
        ),
        keeper.calibrate: (count, lab.count_tokens, lines),
        keeper.choose_tiers: (documents, dict(zip(documents, scores, strict=True)), budget, count),
        keeper.chunk_text: (text, 500, 50),
        keeper.claims: (text,),
        keeper.conversation_dollars: (turns, 100, lab.MAIN_MODEL),
        keeper.correct_summary: (text, summary, budget),
        keeper.count_request: (api, request),
        keeper.distill: (memories, lambda prompt: ""),
        keeper.drop_oldest: (messages, budget, count_message),
        keeper.estimate_message: (big_result[-1], count),
        keeper.estimate_text: (text,),
        keeper.extract_findings: (lines, read_chunk),
        keeper.find_contradictions: (keeper.claims(text), keeper.claims(summary)),
        keeper.find_knee: ({n: (n, rng.random()) for n in range(size)}, 0.05),
        keeper.fit_calibration: (numbers, [2 * n + 7 for n in numbers]),
        keeper.fit_request: (
            lambda extras: {"text": "".join(extras), "max_tokens": 100},
            lines,
            budget,
            lambda r: count(r["text"]),
        ),
        keeper.fit_sessions: (sessions, 500, count_session, keeper.merge_sessions),
        keeper.fuse: (scores, scores[::-1]),
        keeper.halve_longest_result: (big_result,),
        keeper.history_room: (10**7, text, talk.tools, 500, count),
        keeper.importance: (messages,),
        keeper.interval: (numbers,),
        keeper.is_faithful: (memories, memories),
        keeper.keep_selected: (messages, budget, count_message, keeper.importance),
        keeper.keyword_relevance: (question, documents),
        keeper.link_entities: (text, patients.ALIASES),
        keeper.load_sessions: (path,),
        keeper.map_chunks: (lines, len),
        keeper.measure_drift: (text, [summary], facts),
        keeper.memory_experiment: (api, [Question(question, ("nuts",))] * (size // 10), lambda _: lines[:15]),
        keeper.merge_findings: (findings, str.lower),
        keeper.merge_sessions: (sessions, 300),
        keeper.pack_chunks: (numbers, 2_000, 200),
        keeper.pack_passages: (lines, budget, count),
        keeper.parse_findings: (json.dumps([{"text": line, "priority": "unknown"} for line in lines]),),
        keeper.place_at_edges: (lines,),
        keeper.place_breakpoint: (messages, len(messages)),
        keeper.prefer_original: (lines, {line: line + "!" for line in lines[::9]}, budget, count),
        keeper.rank_memories: (memories, [rng.random() for _ in memories], patients.NOW),
        keeper.reduce_texts: (lines, 2_000, count, lambda group: group[0]),
        keeper.render: (messages,),
        keeper.replay_bill: (window, talk),
        keeper.rerank: (question, lines, lambda _, texts: list(map(len, texts)), size),
        keeper.resume: (path, 500),
        keeper.roll: ("", messages, keeper.WaterMarks(3_000, 1_500, 300), count_message, lambda *_: "Notes."),
        keeper.run_trials: (lines, [0, 3, 5], lambda *_: 1, time.perf_counter),
        keeper.safe_cut: (messages, size),
        keeper.safe_threshold: (numbers, 5_000, 1.1, 1),
        keeper.save_json: (Path(folder, "messages.json"), messages),
        keeper.select_memories: (memories, budget, lambda memory: count(memory.text)),
        shorten: (text, 500, count),
        keeper.shrink_to_fit: (big_result, 500, total, [keeper.halve_longest_result]),
        keeper.sign_test: (numbers, numbers[::-1]),
        keeper.sliding_window: (messages, 8),
        keeper.split_sections: (text,),
        keeper.split_sentences: (text,),
        keeper.stitch: (summary, messages),
        keeper.strip_thinking: (messages,),
        keeper.summarize_document: (text, 400),
        keeper.summarize_offline: (messages,),
        keeper.trace_facts: (facts, [text, summary]),
        keeper.turn_sizes: (talk.messages, total),
        keeper.widen_hits: ([[line] for line in lines], [(n, 0) for n in range(size)], 1),
        keeper.with_passages: (question, lines),
        lab.count_tokens: (text,),
        lab.exchanges: (messages,),
        lab.plain: (messages,),
        lab.simulate: (window, talk, 5_000),
        lab.split_tokens: (text,),
        lab.text_of: (messages,),
        lab.violations: (messages,),
    }


def milliseconds(function, arguments):
    start = time.process_time()
    function(*arguments)
    return 1000 * (time.process_time() - start)


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("functions")
    return {scale: [calls(scale, scale + seed, folder) for seed in range(3)] for scale in (1, 10)}


def test_every_technique_is_timed(workloads):
    functions = {name for name in keeper.__all__ if inspect.isfunction(getattr(keeper, name))}
    constant = {"ask_claude", "print_progress"}
    assert functions - {function.__name__ for function in workloads[1][0]} == TIMED_ELSEWHERE | constant


def test_ten_times_the_input(workloads):
    times = {
        function.__name__: [
            min(milliseconds(function, each[function]) for each in workloads[n]) for n in (1, 10)
        ]
        for function in workloads[1][0]
    }
    print()
    for name, (small, large) in sorted(times.items(), key=lambda item: -item[1][1]):
        print(f"| `{name}` | {small:.1f} ms | {large:.1f} ms | {large / max(small, 0.001):.0f}x |")
    assert [name for name, (small, large) in times.items() if large > max(20 * small, 20)] == []
