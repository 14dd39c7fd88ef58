from . import drift as drift, embeddings as embeddings
from .budgets import (
    TOOL_PROMPT_TOKENS as TOOL_PROMPT_TOKENS,
    Request as Request,
    allocate as allocate,
    count_request as count_request,
    fit_request as fit_request,
    history_room as history_room,
    safe_threshold as safe_threshold,
    turn_sizes as turn_sizes,
)
from .caching import (
    THINKING_TYPES as THINKING_TYPES,
    UNCACHEABLE_TYPES as UNCACHEABLE_TYPES,
    place_breakpoint as place_breakpoint,
    strip_thinking as strip_thinking,
)
from .chat import AsyncChat as AsyncChat, Chat as Chat
from .chunking import (
    chunk_text as chunk_text,
    pack_chunks as pack_chunks,
    split_sections as split_sections,
    split_sentences as split_sentences,
)
from .claude import ClaudeSummarizer as ClaudeSummarizer
from .comparing import find_knee as find_knee, interval as interval, sign_test as sign_test
from .costs import (
    CACHE_SECONDS as CACHE_SECONDS,
    Bill as Bill,
    Spending as Spending,
    break_even_turn as break_even_turn,
    cache_reads as cache_reads,
    replay_bill as replay_bill,
)
from .drift import (
    Claim as Claim,
    claims as claims,
    correct_summary as correct_summary,
    find_contradictions as find_contradictions,
    measure_drift as measure_drift,
    prefer_original as prefer_original,
    trace_facts as trace_facts,
)
from .embeddings import cross_encode as cross_encode, embed as embed
from .entities import link_entities as link_entities
from .errors import (
    BudgetError as BudgetError,
    ContextOverflowError as ContextOverflowError,
    EmbeddingError as EmbeddingError,
    MessageError as MessageError,
    SessionError as SessionError,
    SettingError as SettingError,
    SummaryError as SummaryError,
    ToolLoopError as ToolLoopError,
)
from .experiment import (
    ExperimentError as ExperimentError,
    memory_experiment as memory_experiment,
    run_trials as run_trials,
)
from .findings import (
    PRIORITIES as PRIORITIES,
    Finding as Finding,
    extract_findings as extract_findings,
    merge_findings as merge_findings,
    parse_findings as parse_findings,
)
from .manager import ContextManager as ContextManager, Status as Status
from .mapreduce import (
    map_chunks as map_chunks,
    print_progress as print_progress,
    reduce_texts as reduce_texts,
)
from .memory import (
    HALF_LIFE_DAYS as HALF_LIFE_DAYS,
    RECENT_DAYS as RECENT_DAYS,
    WEIGHTS as WEIGHTS,
    rank_memories as rank_memories,
    select_memories as select_memories,
)
from .memory_distilling import ask_claude as ask_claude, distill as distill, is_faithful as is_faithful
from .memory_store import MemoryStore as MemoryStore
from .passages import (
    pack_passages as pack_passages,
    place_at_edges as place_at_edges,
    rerank as rerank,
    widen_hits as widen_hits,
    with_passages as with_passages,
)
from .pruning import (
    INTERRUPTED as INTERRUPTED,
    Score as Score,
    Step as Step,
    answer_interrupted as answer_interrupted,
    drop_oldest as drop_oldest,
    halve_longest_result as halve_longest_result,
    importance as importance,
    keep_selected as keep_selected,
    safe_cut as safe_cut,
    shrink_to_fit as shrink_to_fit,
    sliding_window as sliding_window,
)
from .reader import ClaudeReader as ClaudeReader
from .retrieval import Retriever as Retriever
from .rolling import RollingSummary as RollingSummary, WaterMarks as WaterMarks, roll as roll
from .search import KeywordIndex as KeywordIndex, fuse as fuse
from .sessions import (
    Merge as Merge,
    Session as Session,
    add_session as add_session,
    fit_sessions as fit_sessions,
    load_sessions as load_sessions,
    merge_sessions as merge_sessions,
    resume as resume,
)
from .stitching import (
    SUMMARY_CLOSE as SUMMARY_CLOSE,
    SUMMARY_OPEN as SUMMARY_OPEN,
    SUMMARY_TAG as SUMMARY_TAG,
    render as render,
    stitch as stitch,
)
from .storage import save_json as save_json
from .summaries import summarize_offline as summarize_offline
from .tiers import (
    TIER_FLOORS as TIER_FLOORS,
    Tiers as Tiers,
    build_tiers as build_tiers,
    choose_tiers as choose_tiers,
    keyword_relevance as keyword_relevance,
    summarize_document as summarize_document,
)
from .tokens import (
    MESSAGE_TOKENS as MESSAGE_TOKENS,
    TOOL_BLOCK_TOKENS as TOOL_BLOCK_TOKENS,
    CalibrationError as CalibrationError,
    billed_input as billed_input,
    calibrate as calibrate,
    conversation_dollars as conversation_dollars,
    estimate_message as estimate_message,
    estimate_text as estimate_text,
    fit_calibration as fit_calibration,
)
