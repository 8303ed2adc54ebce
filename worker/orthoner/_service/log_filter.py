"""Keeps kafka-python from filling the log."""

import logging

_QUIET_SECONDS = 30.0


class RepeatFilter(logging.Filter):
    """Lets each of kafka-python's log lines through once in a while, with a count of the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: dict[tuple[str, int], tuple[float, int]] = {}  # when shown; hidden since

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] != "kafka":
            return True
        line = record.pathname, record.lineno
        shown_at, hidden = self._lines.get(line, (0.0, 0))
        if 0 <= record.created - shown_at < _QUIET_SECONDS:
            self._lines[line] = shown_at, hidden + 1
            return False
        self._lines[line] = record.created, 0
        if hidden:
            record.msg = f"{record.msg} ({hidden:,} like it were not logged)"
        return True


def is_not_cancelled(record: logging.LogRecord) -> bool:
    """Closing a client cancels its request for metadata, which it then logs as an error."""
    return not record.getMessage().startswith("Metadata refresh: failed Cancelled")
