"""Locks that need no place in their owner, so that it can still be copied, pickled and forked."""

import os
from threading import RLock
from weakref import WeakKeyDictionary

_locks: "WeakKeyDictionary[object, RLock]" = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    # A child lacks the threads that hold the locks, and would wait for them for ever.
    os.register_at_fork(after_in_child=_locks.clear)


def lock_of(owner: object) -> RLock:
    return _locks.setdefault(owner, RLock())
