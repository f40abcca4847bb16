"""What each of our own processes does first."""

import atexit
import gc
import os
import signal
import threading
import time


def collect_garbage_seldom() -> None:
    """Imports make many objects and no garbage, so looking for it only slows the start and the exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def prepare_worker(parent_id: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends if that is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent_id or os.name == "nt":  # Windows keeps the id, and idle workers time out
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    collect_garbage_seldom()
