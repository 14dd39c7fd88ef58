from . import patients as patients, vectors as vectors
from .boatyard import KINDS as KINDS, blank_figures as blank_figures, boatyard_week as boatyard_week
from .bookshop import DIARY as DIARY, DIARY_FACTS as DIARY_FACTS, MONDAY as MONDAY
from .drift_chains import HANDOVER as HANDOVER, OUTAGE_REVIEW as OUTAGE_REVIEW
from .guests import GUESTS as GUESTS
from .injections import INJECTIONS as INJECTIONS
from .inspection import (
    REPORT as REPORT,
    broken_findings as broken_findings,
    read_chunk as read_chunk,
    read_chunk_unreliably as read_chunk_unreliably,
)
from .lockers import PARAGRAPHS as PARAGRAPHS, WIKI as WIKI, WIKI_QUESTIONS as WIKI_QUESTIONS
from .nursery.jobs import (
    NURSERY as NURSERY,
    alarm_job as alarm_job,
    morning_job as morning_job,
    quick_job as quick_job,
)
from .outage import OUTAGE as OUTAGE, backup_log as backup_log
from .passages import PASSAGES as PASSAGES
from .patients import (
    ALIASES as ALIASES,
    MEMORIES as MEMORIES,
    NOW as NOW,
    QUESTIONS as QUESTIONS,
    memories_of as memories_of,
)
from .queries import QUERY_WEIGHTS as QUERY_WEIGHTS, classify_query as classify_query
from .questions import Question as Question
from .quiz import QUIZ as QUIZ
from .vectors import cross_encode as cross_encode, embed as embed, similarities as similarities
