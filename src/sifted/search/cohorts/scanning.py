"""Find and judge every mention in a stream of documents, on all cores."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import lru_cache
from itertools import chain, islice
from multiprocessing import current_process
from typing import Any, NamedTuple, TypeAlias

from sifted.notes.assertions import ParsedNote, status_of
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Mention, MentionFinder
from sifted.notes.patterns import fold
from sifted.notes.reader import reader_of

# A task is large enough to outweigh sending it, and small enough to keep every worker busy.
_TASK_CHARACTERS = 500_000
_TASK_DOCUMENTS = 20_000
_PENDING_TASKS_PER_WORKER = 3  # this bounds the memory
# Starting the workers takes about a second, so less text than this is read in this process.
_MIN_PARALLEL_TASKS = 16
_MAX_EVIDENCE_CONTEXT = 500  # characters of a very long sentence, on each side of the mention


class Document(NamedTuple):
    id: Any
    text: str
    group: Any = None  # such as the patient
    order: Any = None  # such as the date


class Evidence(NamedTuple):
    """A mention with its status. Offsets are into the document."""

    finding: int  # its index
    status: str
    section: str
    start: int  # of the sentence
    end: int
    mention_start: int
    mention_end: int
    cue_start: int  # equal to `cue_end` if there is no cue
    cue_end: int


# Each finding's name, followed by its synonyms.
Phrases: TypeAlias = tuple[tuple[str, ...], ...]
Scanned: TypeAlias = tuple[Document, list[Evidence]]


class Scanner:
    def __init__(self, phrases: Phrases, lexicon: Lexicon) -> None:
        self._reader = reader_of(lexicon)
        self._finder = MentionFinder(phrases, lexicon)

    def evidence_in(self, text: str) -> list[Evidence]:
        folded = fold(text)
        if not self._finder.may_occur(folded):
            return []
        note = ParsedNote(text, self._reader)
        return [_judged(note, mention) for mention in self._finder.mentions(note, folded)]


def scan(
    documents: Iterable[Document], phrases: Phrases, lexicon: Lexicon, workers: int
) -> Iterator[Scanned]:
    """Each document with its evidence, in order."""
    scanner = scanner_for(phrases, lexicon)
    tasks = _tasks(documents)
    may_start_workers = workers > 1 and not current_process().daemon
    first_tasks = deque(islice(tasks, _MIN_PARALLEL_TASKS if may_start_workers else 0))
    is_small = len(first_tasks) < _MIN_PARALLEL_TASKS
    tasks = chain((first_tasks.popleft() for _ in range(len(first_tasks))), tasks)
    if is_small:
        for document in chain.from_iterable(tasks):
            yield document, scanner.evidence_in(document.text)
    else:
        yield from _scan_in_processes(tasks, phrases, lexicon, workers)


@lru_cache(maxsize=4)
def scanner_for(phrases: Phrases, lexicon: Lexicon) -> Scanner:
    return Scanner(phrases, lexicon)


def _scan_in_processes(
    tasks: Iterator[list[Document]], phrases: Phrases, lexicon: Lexicon, workers: int
) -> Iterator[Scanned]:
    """loky, unlike `multiprocessing`, neither forks nor imports the caller's script again."""
    from loky import ProcessPoolExecutor

    pending: deque[tuple[list[Document], Future[list[list[Evidence]]]]] = deque()
    executor = ProcessPoolExecutor(workers)
    try:
        for task in tasks:
            texts = [document.text for document in task]
            pending.append((task, executor.submit(_scan_texts, texts, phrases, lexicon)))
            if len(pending) > workers * _PENDING_TASKS_PER_WORKER:
                done, future = pending.popleft()
                yield from zip(done, future.result(), strict=True)
        for done, future in pending:
            yield from zip(done, future.result(), strict=True)
    finally:
        executor.shutdown(kill_workers=True)


def _scan_texts(texts: Sequence[str], phrases: Phrases, lexicon: Lexicon) -> list[list[Evidence]]:
    return list(map(scanner_for(phrases, lexicon).evidence_in, texts))


def _tasks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    task: list[Document] = []
    characters = 0
    for document in documents:
        task.append(document)
        characters += len(document.text)
        if characters >= _TASK_CHARACTERS or len(task) >= _TASK_DOCUMENTS:
            yield task
            task = []
            characters = 0
    if task:
        yield task


def _judged(note: ParsedNote, mention: Mention) -> Evidence:
    cues = note.cues(mention.core_start, mention.core_end)
    status = status_of(cues)
    index = note.sentence_at(mention.start)
    start, end, _ = note.spans[index]
    return Evidence(
        mention.finding,
        status,
        note.headings[index].name,
        max(start, mention.start - _MAX_EVIDENCE_CONTEXT),
        min(end, mention.end + _MAX_EVIDENCE_CONTEXT),
        mention.start,
        mention.end,
        *cues.get(status, (0, 0)),
    )
