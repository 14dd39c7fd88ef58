"""Pictures: plain functions that return a `Picture`, which a notebook shows."""

from contextlab.pictures.base import Picture, note, stack
from contextlab.pictures.charts import chart, line_chart
from contextlab.pictures.conversation import fact_chips, fate_strip, show_messages
from contextlab.pictures.tables import bars, budget_bar, table

__all__ = [
    "Picture",
    "bars",
    "budget_bar",
    "chart",
    "fact_chips",
    "fate_strip",
    "line_chart",
    "note",
    "show_messages",
    "stack",
    "table",
]
