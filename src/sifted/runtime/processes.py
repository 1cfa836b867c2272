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

Item = TypeVar("Item")
Text = TypeVar("Text", bound=Sized)  # a text, or several that belong together
Result = TypeVar("Result")

# A task is large enough to outweigh sending it, and small enough to keep every worker busy.
_TASK_CHARACTERS = 500_000
_TASK_ITEMS = 20_000
_PENDING_TASKS_PER_WORKER = 3  # this bounds the memory
# Starting the workers takes about a second, so fewer tasks than this are done in this process.
_MIN_PARALLEL_TASKS = 16
_PARENT_CHECK_SECONDS = 0.5


def map_texts(
    function: Callable[[list[Text]], list[Result]],
    items: Iterable[Item],
    text_of: Callable[[Item], Text],
    workers: int,
    length_of: Callable[[Text], int] = len,
) -> Iterator[tuple[list[Item], list[Result]]]:
    """Yield the items in batches, each with the function's results for its texts.

    Only the function and the texts are sent to the workers, so the items need not be picklable.
    """
    tasks = _tasks(items, lambda item: length_of(text_of(item)))
    may_start_workers = workers > 1 and not current_process().daemon
    first_tasks = deque(islice(tasks, _MIN_PARALLEL_TASKS if may_start_workers else 0))
    is_small = len(first_tasks) < _MIN_PARALLEL_TASKS
    tasks = chain((first_tasks.popleft() for _ in range(len(first_tasks))), tasks)
    if is_small:
        for task in tasks:
            yield task, function(list(map(text_of, task)))
        return

    # loky, unlike `multiprocessing`, neither forks nor imports the caller's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    pending: deque[tuple[list[Item], Future[list[Result]]]] = deque()
    executor = ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        for task in tasks:
            pending.append((task, executor.submit(function, list(map(text_of, task)))))
            if len(pending) > workers * _PENDING_TASKS_PER_WORKER:
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()
    except BrokenProcessPool:
        raise SiftedError(
            "A worker process was killed, most likely for lack of memory. Try again with fewer: "
            "--workers 1 for cohort, or --threads 1."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Make this worker exit if its parent is killed, which gives it another parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK_SECONDS)
        os._exit(1)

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
