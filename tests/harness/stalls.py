"""Faults that keep a process busy for ever, and a way to plant them in `orthoner`."""

import ctypes
import os
import signal
import time
from pathlib import Path
from typing import Any

from orthoner._messages.documents import Decoder

# With this, a command stalls on a document whose `text` is the name of a stall.
ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(
        map(str, [Path(__file__).with_name("stalling"), Path(__file__).parents[2]])
    )
}


def loop_in_python() -> None:
    while True:
        pass


def loop_in_c_with_the_gil() -> None:
    sum(range(10**18))


def block_in_c_with_the_gil() -> None:
    ctypes.PyDLL(None).pause()


def poll_for_ever() -> None:
    while True:
        time.sleep(0.1)


def run_out_of_memory() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


STALLS = {
    each.__name__: each
    for each in (
        *(loop_in_python, loop_in_c_with_the_gil, block_in_c_with_the_gil),
        *(poll_for_ever, run_out_of_memory),
    )
}


def plant() -> None:
    from_value = Decoder.from_value

    def stalling(decoder: Decoder, value: object, *arguments: Any) -> Any:
        if isinstance(value, dict) and (stall := STALLS.get(str(value.get("text")))):
            os.write(2, b"Stalling.\n")
            stall()
        return from_value(decoder, value, *arguments)

    Decoder.from_value = stalling
