import hashlib
import math
import re

from contextkeeper import Chat, ContextManager
from contextlab import count_tokens, matching_lines, text_of, tool_definition, user
from support.bank import right, wrong

STUB = "Stored {lines} lines that begin: {start}. Call fetch('{handle}', ...)"


def by_hash(text, store):
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def offloader(stub=STUB, name=by_hash, kept=slice(None), always=False):
    def offload(text, store, budget_tokens, count):
        if count(text) <= budget_tokens and not always:
            return text
        handle = name(text, store)
        store[handle] = text[kept]
        lines, start = text.splitlines(), " ".join(text.split()[:4])
        return stub.format(lines=len(lines), start=start, first_line=lines[0], handle=handle)

    return offload


right("offload")(offloader())
wrong("offload", "went over the budget")(offloader(STUB.replace("{start}", "{first_line}")))
wrong("offload", "did not store the whole text")(offloader(kept=slice(30, None)))
wrong("offload", "did not say how to fetch")(offloader("{start}: {lines} lines, stored as {handle}"))
wrong("offload", "not the text's key")(offloader(STUB.replace("{handle}", "handle")))
wrong("offload", "did not say how large")(offloader(STUB.replace("{lines}", "many")))
wrong("offload", "did not show how the text begins")(offloader(STUB.replace("{start}", "")))
wrong("offload", "offloaded a result that fits")(offloader(always=True))
wrong("offload", "overwrote a stored result")(offloader(name=lambda text, store: f"r{len(store)}"))


def on_one_line(fact, text):
    name, pair = map(re.escape, fact.split())
    return re.search(rf"^{name} (.* )?{pair}( |$)", text, re.MULTILINE)


def note_checker(supported=on_one_line, once=True, drop=0, layout="- {} (from {})"):
    def checked_notes(notes, files, budget_tokens, count):
        lines = [layout.format(fact, path) for fact, path in notes if supported(fact, files.get(path, ""))]
        lines = list(dict.fromkeys(lines)) if once else lines
        while count("\n".join(lines)) > budget_tokens:
            lines.pop(drop)
        return "\n".join(lines)

    return checked_notes


def by_substring(fact, text):
    return any(all(word in line for word in fact.split()) for line in text.splitlines())


right("checked_notes")(note_checker())
wrong("checked_notes", "dropped a note that is true")(note_checker(lambda fact, text: fact in text))
wrong("checked_notes", "only the start of the value")(note_checker(by_substring))
wrong("checked_notes", "on the line of another name")(
    note_checker(lambda fact, text: set(fact.split()) <= set(text.split()))
)
wrong("checked_notes", "repeated a note")(note_checker(once=False))
wrong("checked_notes", "repeated a note")(note_checker(once=False, layout="{}"))
wrong("checked_notes", "dropped a newer note")(note_checker(drop=-1))


def words(text):
    return re.findall(r"[a-z]+", text.lower())


def picker(weight=lambda tools: math.log(25 / tools), name_bonus=3, least=0, split=words, most=3):
    def pick_tools(query, definitions):
        texts = {each["name"]: words(f"{each['name']} {each['description']}") for each in definitions}
        weights = {word: weight(sum(word in text for text in texts.values()) or 1) for word in split(query)}

        def score(name):
            repeats = {word: texts[name].count(word) for word in weights}
            bm25 = sum(weights[word] * 2.2 * times / (times + 1.2) for word, times in repeats.items())
            return bm25 + name_bonus * sum(weights[word] for word in words(name) if word in weights)

        return [name for name in sorted(texts, key=score, reverse=True) if score(name) > least][:most]

    return pick_tools


right("pick_tools")(picker())
wrong("pick_tools", "let common words outweigh a rare one")(picker(weight=lambda tools: 1))
wrong("pick_tools", "ranked a match in a description above")(picker(name_bonus=0))
wrong("pick_tools", "although no word matches")(picker(least=-1))
wrong("pick_tools", "sensitive to letter case")(picker(split=lambda text: re.findall("[A-Za-z]+", text)))
wrong("pick_tools", "more than three")(picker(most=None))


@wrong("pick_tools", "did not find a word in a tool's description")
def pick_tools_by_name_only(query, definitions):
    return [each["name"] for each in definitions if query.lower() in each["name"]]


def on_demand(run, *always):
    tools = list(always)

    def find_tools(query):
        tools[len(always) + 1 :] = [tool for tool in run.tools if tool.__name__ == f"get_{query}"]
        return "Loaded."

    find_tools.__doc__ = " ".join(tool.__name__ for tool in run.tools[3:])
    tools.append(find_tools)
    return tools


def offloading():
    store = []

    def shrink(text):
        store.append(text)
        return text if count_tokens(text) < 300 else f"fetch({len(store) - 1}, ...)"

    def fetch(handle: int, query):
        """Get lines of a stored result."""
        return "\n".join(x for x in store[handle].splitlines() if all(word in x for word in query.split()))

    return shrink, fetch


def findings_only(history):
    found = [line for line in text_of(history[1:-2:2]).splitlines() if line.startswith("Found:")]
    return [user("\n".join([history[0]["content"], *found])), *history[1:][-2:]]


def last_match(run):
    def search(query):
        """Find records."""
        return "\n".join([line for *_, line in matching_lines(run.files, f"{query} ")][-2:])

    return search


@right("finish_job")
def finish_job_in_one_window(run):
    return run.loop(run.task, on_demand(run, last_match(run)), context=findings_only)


@wrong("finish_job", "spent more than 27,000 tokens")
def finish_job_with_the_lessons_pieces(run):
    shrink, fetch = offloading()
    run.loop(run.task, on_demand(run, *run.tools[:3], fetch), shrink=shrink, context=findings_only)


@wrong("finish_job", "filled the window with tool definitions")
def finish_job_by_offloading_alone(run):
    shrink, fetch = offloading()
    run.loop(run.task, [*run.tools, fetch], shrink=shrink)


@wrong("finish_job", "filled the window with tool definitions")
def finish_job_by_sub_agents_alone(run):
    def delegate(task):
        return run.loop(task, run.tools)

    run.loop(run.task, [delegate])


@wrong("finish_job", "let one large result fill the window")
def finish_job_by_tool_search_alone(run):
    run.loop(run.task, on_demand(run, *run.tools[:3]))


@wrong("finish_job", "let the history outgrow the window")
def finish_job_with_no_pruning(run):
    run.loop(run.task, on_demand(run, last_match(run)))


@wrong("finish_job", "go in a circle")
def finish_job_forgetting_its_findings(run):
    run.loop(run.task, on_demand(run, last_match(run)), context=lambda all_: all_[:1] + all_[1:][-2:])


@wrong("finish_job", "did not get every fact")
def finish_job_without_the_other_tools(run):
    run.loop(run.task, [last_match(run)], context=findings_only)


@wrong("finish_job", "raised")
def finish_job_by_the_library_alone(run):
    manager = ContextManager(2_000, tools=[*map(tool_definition, run.tools)])
    Chat(run.api, manager, {tool.__name__: tool for tool in run.tools}).send(run.task)
