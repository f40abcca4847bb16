"""What each of our own processes does first."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Imports make many objects and no garbage, so looking for it only slows the start and the exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
