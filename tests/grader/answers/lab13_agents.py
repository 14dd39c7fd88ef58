import difflib
from itertools import groupby

from contextlab import (
    MAIN_MODEL,
    assistant,
    plain,
    reply_text,
    result_ids,
    text_of,
    tool_definition,
    tool_result,
    user,
)
from support.bank import right, wrong


def careful(call, tools):
    try:
        (tool,) = [tool for tool in tools if tool.__name__ == call.name]
        return tool_result(call.id, tool(**call.input))
    except ValueError as error:
        return tool_result(call.id, repr(error), is_error=True)


def loop(
    answer=careful, calls=slice(None), add_reply=lambda _: True, extra_steps=0, together=True, at_end=None
):
    def run_agent(api, task, tools, manager, max_steps):
        manager.add(user(task))
        steps = 0
        while steps < max_steps + extra_steps:
            steps += 1
            definitions = list(map(tool_definition, tools))
            reply = api.messages.create(
                model=MAIN_MODEL, max_tokens=400, tools=definitions, messages=manager.context()
            )
            wanted = [block for block in reply.content if block.type == "tool_use"]
            if add_reply(wanted):
                manager.add(assistant(plain(reply.content)))
            if not wanted:
                return reply_text(reply)
            results = [answer(call, tools) for call in wanted[calls]]
            for content in [results] if together else [[result] for result in results]:
                manager.add(user(content))
        if at_end is None:
            raise RuntimeError("too many steps")
        return at_end

    return run_agent


def unguarded(call, tools):
    return tool_result(call.id, next(t for t in tools if t.__name__ == call.name)(**call.input))


def unmarked(call, tools):
    return careful(call, tools) | {"is_error": False}


def vague(call, tools):
    result = careful(call, tools)
    return result | {"content": "Error"} if result.get("is_error") else result


right("run_agent")(loop())
wrong("run_agent", "sent a tool result without its call")(loop(add_reply=lambda _: False))
wrong("run_agent", "did not give the last reply to manager.add")(loop(add_reply=bool))
wrong("run_agent", "left a call without a result")(loop(calls=slice(1)))
wrong("run_agent", "split the results")(loop(together=False))
wrong("run_agent", "let a tool's error end the loop")(loop(unguarded))
wrong("run_agent", "did not mark a failed call")(loop(unmarked))
wrong("run_agent", "hid the error's message")(loop(vague))
wrong("run_agent", "more than max_steps")(loop(extra_steps=1))
wrong("run_agent", "gave up too early")(loop(extra_steps=-1))
wrong("run_agent", "returned although the job was not finished")(loop(at_end="I ran out of steps."))


@wrong("run_agent", "stopped while the agent was still calling tools")
def run_agent_asks_once(api, task, tools, manager, max_steps):
    manager.add(user(task))
    request = {"tools": list(map(tool_definition, tools)), "messages": manager.context()}
    return reply_text(api.messages.create(model=MAIN_MODEL, max_tokens=400, **request))


@wrong("run_agent", "did not send manager.context()")
def run_agent_keeps_its_own_history(api, task, tools, manager, max_steps):
    class History(list):
        add, context = list.append, list.copy

    return loop()(api, task, tools, History(), max_steps)


@right("fit_steps")
def fit_steps_by_carrying_the_findings(messages, budget_tokens, count):
    if sum(map(count, messages)) <= budget_tokens:
        return messages
    return [user(text_of([messages[0], *messages[1:-2:2]])), *messages[-2:]]


def cleared(message):
    return user([tool_result(call_id, "(removed to save room)") for call_id in result_ids(message)])


@wrong("fit_steps", "lost something that the agent had found")
def fit_steps_drops_old_steps(messages, budget_tokens, count):
    while sum(map(count, messages)) > budget_tokens:
        messages = messages[:1] + messages[3:]
    return messages


@wrong("fit_steps", "dropped the task")
def fit_steps_drops_the_oldest(messages, budget_tokens, count):
    return messages[-2:]


@wrong("fit_steps", "changed or dropped the newest step")
def fit_steps_clears_every_result(messages, budget_tokens, count):
    return [cleared(message) if result_ids(message) else message for message in messages]


@wrong("fit_steps", "kept a call but removed its result")
def fit_steps_deletes_old_results(messages, budget_tokens, count):
    return [message for message in messages[:-1] if not result_ids(message)] + messages[-1:]


@wrong("fit_steps", "changed a history that already fits")
def fit_steps_always_clears(messages, budget_tokens, count):
    return [cleared(message) if result_ids(message) else message for message in messages[:-1]] + messages[-1:]


@wrong("fit_steps", "modified its input")
def fit_steps_clears_in_place(messages, budget_tokens, count):
    for message in messages[2:-1:2]:
        if sum(map(count, messages)) > budget_tokens:
            message["content"] = cleared(message)["content"]
    return messages


def pager(
    marker="Of {total} lines. read_file('{path}', {next})", reserve=12, first=1, last=False, errors=True
):
    def read_page(files, path, start, budget_tokens, count):
        if path not in files and errors:
            calls = [f"read_file(path={name})" for name in difflib.get_close_matches(path, files)]
            raise ValueError(f"Not found. {' or '.join(calls)}" if errors is True else errors)
        lines = files[path].splitlines()
        if start > len(lines):
            raise ValueError(f"The last line is {len(lines)}.")
        page = []
        for number, line in list(enumerate(lines, first))[start - first :]:
            page.append(f"{number}: {line}")
            if count("\n".join(page)) > budget_tokens - reserve:
                page.pop()
                break
        following = start + len(page)
        if following <= len(lines) or last:
            page.append(marker.format(total=len(lines), path=path, next=following, shown=following - 1))
        return "\n".join(page)

    return read_page


right("read_page")(pager())
wrong("read_page", "went over the budget")(pager(reserve=0))
wrong("read_page", "less than half of the budget")(pager(reserve=45))
wrong("read_page", "did not show the lines from `start` on")(pager(first=0))
wrong("read_page", "did not say how to get the next page")(pager(marker="[cut; {total} lines in all]"))
wrong("read_page", "a next page that repeats a line")(pager(marker='{total} read_file("{path}", {shown})'))
wrong("read_page", "did not say how much is left")(pager(marker='More: read_file("{path}", {next})'))
wrong("read_page", "a page after the last one")(pager(last=True))
wrong("read_page", "did not raise ValueError")(pager(errors=False))
wrong("read_page", "did not suggest a call")(pager(errors="No such file."))


@wrong("read_page", "lines_in_file = 1\n")
def page_that_refuses_a_file_of_one_line(files, path, *rest):
    if path in files and "\n" not in files[path].strip():
        raise ValueError("The file is empty.")
    return pager()(files, path, *rest)


def rows(matches):
    return [f"{path}:{number}: {line}" for path, number, line in matches]


def by_counts(remark="{size} matches in {path}", empty="Nothing found.", shortcut=True):
    def short_search(matches, budget_tokens, count):
        if shortcut and count("\n".join(rows(matches))) <= budget_tokens:
            return "\n".join(rows(matches)) or empty
        lines = []
        for path, group in groupby(matches, key=lambda match: match[0]):
            found = rows(group)
            lines += found if len(found) <= 2 else [remark.format(size=len(found), path=path)]
        return "\n".join(lines)

    return short_search


right("short_search")(by_counts())
wrong("short_search", "although all of them fit")(
    lambda matches, budget_tokens, count: by_counts()(matches, budget_tokens - 1, count)
)
wrong("short_search", "did not say how many")(by_counts(remark="more in {path}"))
wrong("short_search", "returned nothing when there was no match")(by_counts(empty=""))
wrong("short_search", "although all of them fit")(by_counts(shortcut=False))


@wrong("short_search", "a file that has only one or two")
def short_search_keeps_the_first(matches, budget_tokens, count):
    return "\n".join([*rows(matches)[:10], f"{len(matches)} in all"])


@wrong("short_search", "went over the budget")
def short_search_shows_everything(matches, budget_tokens, count):
    return "\n".join(rows(matches))
