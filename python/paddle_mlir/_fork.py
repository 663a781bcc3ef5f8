"""Makes a fork wait for the compiler.

A child has only the thread that forked. If another was inside LLVM or held a module's lock, the
child would inherit locks that nobody releases. So a fork waits for the steps that are under way,
and holds back new ones. Running a compiled model is no such step: the runtime is safe by itself.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Gate:
    def __init__(self) -> None:
        self.reopen_in_child()

    def reopen_in_child(self) -> None:
        self._changed = threading.Condition()
        self._working: set[int] = set()
        self._forking: set[int] = set()

    @contextmanager
    def step(self) -> Iterator[None]:
        me = threading.get_ident()
        try:
            with self._changed:
                self._changed.wait_for(lambda: self._forking <= {me})
                self._working.add(me)
            yield
        finally:
            with self._changed:
                self._working.discard(me)
                self._changed.notify_all()

    def close(self) -> None:
        me = threading.get_ident()
        with self._changed:
            self._forking.add(me)
            self._changed.wait_for(lambda: self._working <= {me})

    def reopen(self) -> None:
        with self._changed:
            self._forking.discard(threading.get_ident())
            self._changed.notify_all()


_gate = _Gate()
os.register_at_fork(
    before=_gate.close, after_in_parent=_gate.reopen, after_in_child=_gate.reopen_in_child
)
compiler_step = _gate.step
