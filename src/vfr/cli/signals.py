"""Ending a run cleanly on Ctrl-C, `kill` or a closed terminal."""

import signal
import sys
from collections.abc import Generator, Iterator


def stop_on_signals() -> None:
    """Let `kill`, or the closing of the terminal, end a run as Ctrl-C does: with no half file left."""

    def hang_up(number: int, _: object) -> None:
        # Both the terminal and the shell send it, and the second must not break off the writing.
        signal.signal(number, signal.SIG_IGN)
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Under nohup it is ignored, and stays so.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, hang_up)


def interruptible[Item](items: Generator[Item]) -> Iterator[Item]:
    """The same items. Ctrl-C or SIGTERM reaches their generator, also while one is being handled."""
    waiting = pending = False

    def interrupt(*_: object) -> None:
        nonlocal pending
        if waiting:
            raise KeyboardInterrupt
        pending = True

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        while True:
            waiting = True
            item = items.throw(KeyboardInterrupt()) if pending else next(items)
            waiting = pending = False
            yield item
    except StopIteration:
        return
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
