"""Match many token patterns at once, with an automaton that is made deterministic as it is used."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from sifted.kernel.loops import longest_matches
from sifted.notes.patterns import Slot

Label = TypeVar("Label")
Value = TypeVar("Value")


class _Node(Generic[Label]):
    """A state of the nondeterministic automaton."""

    def __init__(self) -> None:
        self.edges: list[tuple[str, _Node[Label]]] = []
        self.labels: list[Label] = []  # of the patterns that end here


_Nodes: TypeAlias = frozenset[_Node[Label]]
_NO_NODES: _Nodes[Any] = frozenset()


class _State(Generic[Label, Value]):
    """A state of the deterministic automaton: a set of nodes."""

    __slots__ = ("edges", "nodes", "value")

    def __init__(self, nodes: _Nodes[Label], value: Value | None) -> None:
        self.nodes = nodes
        self.value = value
        self.edges: dict[str, _State[Label, Value]] | None = None


class Automaton(Generic[Label, Value]):
    """Finds labelled patterns in a list of tokens.

    Args:
        patterns: Each pattern's slots, with its label.
        combine: Turns the labels of all the patterns that match a phrase into its value.
        fillers: Tokens that may stand anywhere inside a match.

    Attributes:
        scan: Gives the start, end and value of each match. The leftmost wins, and then the longest.
    """

    def __init__(
        self,
        patterns: Iterable[tuple[Sequence[Slot], Label]],
        combine: Callable[[list[Label]], Value],
        fillers: Collection[str],
    ) -> None:
        self._combine = combine
        self._states: dict[tuple[_Nodes[Label], _Nodes[Label]], _State[Label, Value]] = {}
        starts = frozenset(_compile(slots, label) for slots, label in patterns)
        first_edges = self._edges_of(_State(starts, None), fillers=())
        edges_of = partial(self._edges_of, fillers=fillers)
        self.scan: Callable[[Sequence[str]], list[tuple[int, int, Value]]] = partial(
            longest_matches, first_edges, fillers, edges_of
        )

    def _edges_of(
        self, state: _State[Label, Value], fillers: Collection[str]
    ) -> dict[str, _State[Label, Value]]:
        targets = defaultdict(set)
        for node in state.nodes:
            for token, target in node.edges:
                targets[token].add(target)
        # A token that one pattern names may be a filler in another, which waits where it is.
        edges = {
            token: self._state_of(frozenset(nodes), state.nodes if token in fillers else _NO_NODES)
            for token, nodes in targets.items()
        }
        state.edges = edges
        return edges

    def _state_of(self, reached: _Nodes[Label], waiting: _Nodes[Label]) -> _State[Label, Value]:
        if (reached, waiting) not in self._states:
            labels = [label for node in reached for label in node.labels]
            value = self._combine(labels) if labels else None
            self._states[reached, waiting] = _State(reached | waiting, value)
        return self._states[reached, waiting]


def _compile(slots: Sequence[Slot], label: Label) -> _Node[Label]:
    """The first node of a pattern. It is built from the last slot backwards."""
    following: _Node[Label] = _Node()
    following.labels.append(label)
    for slot in reversed(slots):
        node: _Node[Label] = _Node()
        for phrase in slot:
            if not phrase:
                node.edges += following.edges
                node.labels += following.labels
                continue
            target = following
            for token in reversed(phrase[1:]):
                step: _Node[Label] = _Node()
                step.edges.append((token, target))
                target = step
            node.edges.append((phrase[0], target))
        following = node
    return following
