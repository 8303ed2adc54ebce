import signal
import threading
import time

from orthoner._worker.scheduler import ThreadScheduler


def test_a_wait_ends_even_if_its_time_runs_out_in_a_signal_handler(linux):
    """The slow handler stands for any stall of the process, as on a busy machine."""
    scheduler, rescued = ThreadScheduler(), threading.Event()
    before = signal.signal(signal.SIGUSR1, lambda *_: time.sleep(0.3))
    signalling = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1])
    rescue = threading.Timer(10, lambda: (rescued.set(), scheduler.wake()))
    rescue.start()
    signalling.start()
    try:
        scheduler.wait(0.2)
    finally:
        rescue.cancel()
        signalling.join()
        signal.signal(signal.SIGUSR1, before)
    assert not rescued.is_set()
