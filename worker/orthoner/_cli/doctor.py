import logging
import sys

from orthoner._cli import groups


def doctor(
    settings: groups.Worker,
    connection: groups.Connection,
    model: groups.Pipeline,
    messages: groups.Messages,
    output: groups.Output,
) -> None:
    """Check a worker's set-up, and give a remedy for each failure. It changes nothing.

    It takes the worker's own flags, variables and file, and checks as much as they name. It
    reads the latest records of each input, to see if the settings fit them.

    `orthoner doctor --bootstrap localhost:9092 --input documents --triton localhost:8001`
    """
    from orthoner._base.terminal import printable
    from orthoner._ops.doctor import Doctor

    # Each failure is a finding. kafka-python would add a traceback when a close cuts a read short.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    failures = 0
    for name, verdict, detail in Doctor(settings, connection, model, messages, output).findings():
        print(printable(f"{verdict:5} {name}: {detail}"), flush=True)
        failures += verdict == "FAIL"
    if failures:
        sys.exit(f"Error: {failures} of the checks failed.")
