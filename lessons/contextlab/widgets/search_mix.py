"""The keyword-and-embedding mixer."""

from collections.abc import Callable

from contextlab.material.lockers import WIKI_QUESTIONS
from contextlab.material.questions import Question
from contextlab.pictures import Picture, stack
from contextlab.pictures.evidence import scorecard, show_evidence
from contextlab.widgets.explorer import Explorer, choice, slider

Retrieve = Callable[..., list[str]]  # (question, budget_tokens, keyword_weight=...) -> passages


def mix_picture(retrieve: Retrieve, question: Question, keyword_weight: float, budget_tokens: int) -> Picture:
    def fetch(each: Question) -> list[str]:
        return retrieve(each.text, budget_tokens, keyword_weight=keyword_weight)

    name = f"{keyword_weight:.0%} keywords, {budget_tokens:,} tokens"
    return stack(scorecard({name: fetch}, WIKI_QUESTIONS), show_evidence(question, fetch(question)))


def search_mixer(retrieve: Retrieve) -> Explorer:
    """Try a retrieval function on the locker wiki, at any mix of the two searches and any budget."""
    # The first is one that an even mix loses.
    questions = sorted(WIKI_QUESTIONS, key=lambda question: "PIN" not in question.text)
    return Explorer(
        "Which mix of keywords and embeddings finds both kinds of answer?",
        lambda **settings: mix_picture(retrieve, **settings),
        keyword_weight=slider("Keyword weight (0 to 1)", 0.5, 0, 1, 0.05),
        budget_tokens=slider("Budget (tokens)", 200, 50, 600, 50),
        question=choice("Show this question", ((question.text, question) for question in questions)),
    )
