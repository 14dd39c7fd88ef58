"""What the offline API does with a request, from its rules to its bill."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from contextlab.api.accounts import Call, Ledger
from contextlab.api.caching import PromptCache
from contextlab.api.compaction import check_compactions, compaction_block, due_compaction
from contextlab.api.containers import check_container, container_of
from contextlab.api.counting import block_tokens, prompt_size
from contextlab.api.editing import apply_edits
from contextlab.api.generation import Output, generate
from contextlab.api.refusals import Refusal, too_long
from contextlab.api.request import Part, Request, digest, since_compaction
from contextlab.api.script import Reply, Scripted, read_script
from contextlab.api.standin.model import draft_reply
from contextlab.api.thinking import check_thinking, signed, without_old_thinking
from contextlab.api.validation import BINDING_BETA, find_model, read_request
from contextlab.messages import Block, blocks, plain

Json = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    message: Json
    failure: Refusal | None = None  # strikes after the reply has begun


class Service:
    def __init__(
        self,
        window_tokens: int | None,
        clock: Callable[[], float] | None = None,
        replies: Iterable[Scripted] = (),
        *,
        draft: Callable[[Request, str], list[Block]] = draft_reply,
    ) -> None:
        self.ledger = Ledger()
        self._window_tokens = window_tokens
        self._draft = draft
        self._cache = PromptCache(clock or time.monotonic)
        self._script = deque(read_script(replies))

    def describe_model(self, model_id: str) -> Json:
        model = find_model(model_id, self._window_tokens)
        return {
            "type": "model",
            "id": model.id,
            "display_name": model.id,
            "created_at": "1970-01-01T00:00:00Z",  # the API's way of saying "unknown"
            "lifecycle": "active",
            "max_input_tokens": model.window_tokens,
            "max_tokens": model.max_output_tokens,
        }

    def count_tokens(self, body: Any, betas: frozenset[str]) -> Json:
        sent, _ = self._accept(body, betas, counting=True)
        whole = without_old_thinking(sent)
        count: Json = {"input_tokens": prompt_size(apply_edits(whole)[0])}
        if sent.edits:
            count["context_management"] = {"original_input_tokens": prompt_size(whole)}
        return count

    def create(self, body: Any, betas: frozenset[str]) -> Answer:
        sent, dropped = self._accept(body, betas, counting=False)
        check_container(sent)
        seen, applied_edits = apply_edits(without_old_thinking(sent))
        if (size := prompt_size(seen)) > seen.model.window_tokens:
            raise too_long(size, seen.model.window_tokens)
        compaction = due_compaction(seen)
        scripted = self._next_scripted()
        output, usage = (
            self._compact(seen, compaction, scripted) if compaction else self._reply(seen, scripted)
        )
        self.ledger.calls.append(Call(seen.model.id, usage))
        message = {
            "type": "message",
            "id": f"msg_{digest(len(self.ledger.calls), size)}",
            "role": "assistant",
            "model": seen.model.id,
            "content": signed(output.content, sent),  # bound to the client's history, not the edited one
            "stop_reason": output.stop_reason,
            "stop_sequence": output.stop_sequence,
            "usage": usage | {"service_tier": "standard"},
        }
        if container := container_of(output.content, sent):
            message["container"] = container
        if sent.edits:
            message["context_management"] = {"applied_edits": applied_edits}
        if BINDING_BETA in betas:
            message["input_transformations"] = dropped
        return Answer(message, Refusal("Overloaded", 529) if scripted and scripted.interrupted else None)

    def _accept(self, body: Any, betas: frozenset[str], *, counting: bool) -> tuple[Request, list[Json]]:
        request = read_request(body, betas, self._window_tokens, counting=counting)
        check_compactions(request)
        return check_thinking(request.with_parts(since_compaction(request.parts)))

    def _next_scripted(self) -> Reply | None:
        step = self._script.popleft() if self._script else None
        if isinstance(step, int):
            raise Refusal(f"A scripted failure with status {step}.", step)
        return step

    def _reply(self, request: Request, scripted: Reply | None) -> tuple[Output, Json]:
        # Never the same id twice from one client, nor from a new client that resumes the conversation.
        call_id = f"toolu_{digest(len(self.ledger.calls), request.body['messages'])}"
        draft = plain(blocks({"content": scripted.content})) if scripted else self._draft(request, call_id)
        output = generate(draft, request, request.model.window_tokens - prompt_size(request))
        if scripted and scripted.stop_reason:
            output = replace(output, stop_reason=scripted.stop_reason)
        thoughts = [block for block in output.content if block["type"] == "thinking"]
        return output, self._cache.input_usage(request) | {
            "output_tokens": output.tokens,
            "output_tokens_details": {"thinking_tokens": _tokens(thoughts, request)},
        }

    def _compact(self, request: Request, settings: Json, scripted: Reply | None) -> tuple[Output, Json]:
        block = compaction_block(request)
        step = self._cache.input_usage(request) | {
            "type": "compaction",
            "output_tokens": _tokens([block], request),
        }
        if settings.get("pause_after_compaction"):
            return Output([block], "compaction", 0), {
                "input_tokens": 0,
                "output_tokens": 0,
                "iterations": [step],
            }
        summary = Part("assistant", block, len(request.body["messages"]))
        output, usage = self._reply(request.with_parts(since_compaction([*request.parts, summary])), scripted)
        iterations = [step, usage | {"type": "message"}]
        return replace(output, content=[block, *output.content]), usage | {"iterations": iterations}


def _tokens(content: list[Block], request: Request) -> int:
    return sum(block_tokens(block, request.model.id) for block in content)
