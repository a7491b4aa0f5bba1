"""Makes the threads that change one estimator take turns, so that none loses another's rows."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

# They are kept apart from the estimators, which must stay fit to be pickled and cloned.
_locks: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
# The threads that hold locks do not follow a fork.
os.register_at_fork(after_in_child=_locks.clear)


def in_turn(method: Method) -> Method:
    @functools.wraps(method)
    def locked(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with _locks.setdefault(self, threading.RLock()):
            return method(self, *arguments, **keywords)

    return cast(Method, locked)
