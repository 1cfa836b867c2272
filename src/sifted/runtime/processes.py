"""Apply a function to a stream of texts on all cores, in order and in bounded memory."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from itertools import chain, islice
from multiprocessing import current_process
from typing import TypeVar

from sifted.errors import SiftedError
from sifted.runtime.garbage import collect_seldom, collector_paused

Item = TypeVar("Item")
Text = TypeVar("Text", bound=Sized)  # a text, or several that belong together
Result = TypeVar("Result")

# A task is large enough to outweigh sending it, and small enough that none is long waited for.
_TASK_CHARACTERS = 125_000
_TASK_ITEMS = 5_000
_QUEUED_TASKS_PER_WORKER = 2
_PENDING_TASKS_PER_WORKER = 8  # finished or not. This bounds the memory.
# A worker takes about a second to start, so none is started for fewer tasks than this.
_MIN_PARALLEL_TASKS = 12
_PARENT_CHECK_SECONDS = 0.5


def map_texts(
    function: Callable[[list[Text]], list[Result]],
    items: Iterable[Item],
    text_of: Callable[[Item], Text],
    workers: int,
    length_of: Callable[[Text], int] = len,
) -> Iterator[tuple[list[Item], list[Result]]]:
    """Yield the items in batches, each with the function's results for its texts.

    This process is one of the `workers`. It takes a task whenever the others are busy or have yet
    to start. Only the function and the texts are sent, so the items need not be picklable.
    """
    tasks = _tasks(items, lambda item: length_of(text_of(item)))
    may_start_workers = workers > 1 and not current_process().daemon
    first_tasks = deque(islice(tasks, _MIN_PARALLEL_TASKS if may_start_workers else 0))
    is_small = len(first_tasks) < _MIN_PARALLEL_TASKS
    tasks = chain((first_tasks.popleft() for _ in range(len(first_tasks))), tasks)
    if is_small:
        for task in tasks:
            yield task, _run(function, list(map(text_of, task)))
        return

    # loky, unlike `multiprocessing`, neither forks nor imports the caller's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    pending: deque[tuple[list[Item], Future[list[Result]]]] = deque()
    executor = ProcessPoolExecutor(workers - 1, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        started = None
        for task in tasks:
            texts = list(map(text_of, task))
            started = started or executor.submit(_run, function, texts[:1])
            queued = sum(not future.done() for _, future in pending)
            if _has_started(started) and queued < (workers - 1) * _QUEUED_TASKS_PER_WORKER:
                pending.append((task, executor.submit(_run, function, texts)))
            else:
                pending.append((task, Future()))
                pending[-1][1].set_result(_run(function, texts))
            while pending and (
                pending[0][1].done() or len(pending) > workers * _PENDING_TASKS_PER_WORKER
            ):
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()
    except BrokenProcessPool:
        raise SiftedError(
            "A worker process was killed, most likely for lack of memory. Try again with fewer: "
            "--workers 1, or --threads 1 for index and dedupe."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


def _has_started(trial: Future[list[Result]]) -> bool:
    """Whether a worker has done its trial task. If that has failed, so does the job."""
    return trial.done() and trial.result() is not None


def _run(function: Callable[[list[Text]], list[Result]], texts: list[Text]) -> list[Result]:
    with collector_paused():
        return function(texts)


def _follow_parent(parent: int) -> None:
    """Make this worker exit if its parent is killed, which gives it another parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK_SECONDS)
        os._exit(1)

    collect_seldom()
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _tasks(items: Iterable[Item], length_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    task: list[Item] = []
    characters = 0
    for item in items:
        task.append(item)
        characters += length_of(item)
        if characters >= _TASK_CHARACTERS or len(task) >= _TASK_ITEMS:
            yield task
            task = []
            characters = 0
    if task:
        yield task
