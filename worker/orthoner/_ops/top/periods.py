"""Hours, days, weeks, months and years of the local calendar, by names that sort in time."""

from datetime import datetime

PERIODS = {
    "hour": "%Y-%m-%d %H:00",
    "day": "%Y-%m-%d",
    "week": "%G-W%V",
    "month": "%Y-%m",
    "year": "%Y",
}


def period_of(seconds: float, unit: str) -> str:
    return datetime.fromtimestamp(seconds).strftime(PERIODS[unit])
