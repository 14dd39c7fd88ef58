"""A short agent's history with every awkward shape in it, and a log too large to send. All invented."""

from contextlab.messages import assistant, tool_result, tool_use, user

OUTAGE = [
    user("Did last night's backup run?"),
    assistant([tool_use("c1", "job_status", job="backup")]),
    user([tool_result("c1", "failed at 02:10")]),
    assistant("No, it failed at 02:10."),
    user("Find out why."),
    assistant([tool_use("c2", "read_log", job="backup"), tool_use("c3", "disk_usage")]),
    user([tool_result("c2", "write error on /vault")]),
    user([tool_result("c3", "/vault is 100% full")]),
    assistant([tool_use("c4", "largest_files", path="/vault")]),
    user([tool_result("c4", "old-export.tar, 410 GB")]),
    assistant("The disk is full, mostly with old-export.tar. Shall I delete it?"),
    user("Yes, go ahead."),
]


def backup_log(files: int = 600) -> str:
    """A log whose first line says what ran and whose last says how it ended. One warning lies midway."""
    lines = [
        f"copied /data/orders/part-{number:04}.db ({number * 37 % 900 + 40} MB)" for number in range(files)
    ]
    lines.insert(files // 2, "WARNING: skipped /data/payroll.db, which is locked")
    return "\n".join(["backup started, target /vault", *lines, "FAILED: no space left on /vault"])
