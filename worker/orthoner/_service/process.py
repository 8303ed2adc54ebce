"""Process-wide set-up for commands: logs and signals."""

import logging
import signal
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

import orjson

from orthoner._service.log_filter import is_not_cancelled

_EXITING_SECONDS = 1.0

LogFormat = Literal["text", "json"]


class _JsonFormatter(logging.Formatter):
    def __init__(self, process_name: str) -> None:
        super().__init__()
        self._extra = {"process": process_name} if process_name else {}

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": super().format(record).encode(errors="replace").decode(),
        }
        return orjson.dumps(line | self._extra).decode()


def set_up_logging(name: str = "", log_format: LogFormat = "text") -> None:
    prefix = f"[{name}] " if name else ""
    logging.basicConfig(format=f"%(asctime)s %(levelname)s {prefix}%(message)s", force=True)
    if log_format == "json":
        logging.root.handlers[0].setFormatter(_JsonFormatter(name))
        logging.captureWarnings(True)
    for package in ("orthoner", "orthoner_train"):
        logging.getLogger(package).setLevel(logging.INFO)
    # Its lower levels print records and credentials.
    logging.getLogger("kafka").setLevel(logging.ERROR)
    logging.getLogger("kafka.cluster").addFilter(is_not_cancelled)


def on_termination(handler: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: handler())


def finishing_seconds(drain_timeout: float) -> float:
    """How long work may go on after SIGTERM, for the process to be gone by `drain_timeout`."""
    return max(drain_timeout - _EXITING_SECONDS, drain_timeout / 2)


def on_hangup(handler: Callable[[], None]) -> None:
    if hasattr(signal, "SIGHUP"):  # Windows has none.
        signal.signal(signal.SIGHUP, lambda *_: handler())


def exit_on_termination(status: int = 0) -> None:
    """Exits by exception, also when the terminal closes, so that `with` blocks clean up."""
    on_termination(lambda: sys.exit(status))
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(status))
