from .agents import compare_runs as compare_runs
from .base import Picture as Picture, note as note, stack as stack
from .charts import chart as chart, line_chart as line_chart
from .conversation import fact_chips as fact_chips, show_messages as show_messages
from .evidence import scorecard as scorecard, show_evidence as show_evidence
from .tables import bars as bars, budget_bar as budget_bar, table as table
from .traces import recall_against_cost as recall_against_cost
