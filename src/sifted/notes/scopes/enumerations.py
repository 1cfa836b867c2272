"""Tell the items of a list that a cue governs from a statement of its own."""

from itertools import takewhile

from sifted.notes.cues import CueScanner, Marker
from sifted.notes.lexicon import Lexicon
from sifted.notes.scopes.context import MAX_PHRASE_TOKENS, Context, Grammar, Words
from sifted.notes.signs import SPACED_DASH
from sifted.notes.statuses import ABSENT
from sifted.notes.tokens import END

_MAX_ITEM_WORDS = 4  # of a list that semicolons separate


class Enumerations(Grammar):
    def __init__(self, lexicon: Lexicon, scanner: CueScanner) -> None:
        super().__init__(lexicon, scanner)
        self._participle_endings = tuple(lexicon.words("participle_endings"))
        self._irregular_participles = lexicon.word_set("action_participles")
        self._weakly_affirming = lexicon.word_set("weakly_affirming_words")
        self._listing_denials = lexicon.word_set("listing_denials")
        self._reporting_participles = lexicon.word_set("reporting_participles")

    def _list_has_ended(self, separators: list[Marker], context: Context) -> bool:
        """Whether a denied list has given way to a statement of its own, which holds the span."""
        if separators[-1][2].separator == "or":
            return False
        rest_of_item = self._rest_of_item(context.after)
        if rest_of_item is None:
            return False
        tokens = [*context.before, *context.span]
        for _, item_start, roles in reversed(separators):
            if roles.separator == "or":
                break
            if self._starts_affirming(tokens[item_start : item_start + 3]):
                return True
            starts_with_verb = item_start < len(context.before) and self._is_action(
                tokens[item_start]
            )
            if roles.separator == "and" and starts_with_verb:  # "and tolerated"
                return True
        after_comma = separators[-1][2].separator == ","
        if self._has_own_action(context.after):  # "Denies pain, wound redressed"
            return True
        if len(separators) > 1:
            return False
        if tokens[separators[0][1]] in self._weakly_affirming:
            is_last = {",", "and"}.isdisjoint(context.after)
            if is_last and self._listing_denials.isdisjoint(context.before):
                return True
        for start, _, roles in rest_of_item:
            if after_comma and roles.affirms_previous:
                return True
            # "No fever and the cough is dry", but not "No fever and chills were noted".
            word = context.after[start]
            if word in self._verbs and (after_comma or word not in self._plural_verbs):
                return True
        return False

    def _rest_of_item(self, after: Words) -> list[Marker] | None:
        """The markers up to the end of the span's item, or None if an "or" closes its list."""
        rest: list[Marker] = []
        in_item = True
        for marker in self.scanner.scan(after):
            roles = marker[2]
            if roles.separator == "or":
                return None
            in_item = in_item and not roles.separator
            if in_item:
                rest.append(marker)
            if ABSENT in roles.terminates or roles.ends_clause or roles.forward:
                break
        return rest

    def _starts_affirming(self, tokens: Words) -> bool:
        return any(
            not start and roles.affirms_next for start, _, roles in self.scanner.scan(tokens)
        )

    def _is_action(self, word: str) -> bool:
        """Whether it tells what was done, and does not only report a finding as "noted" does."""
        is_participle = (
            word.endswith(self._participle_endings) or word in self._irregular_participles
        )
        return is_participle and word not in self._reporting_participles

    def _has_own_action(self, after: Words) -> bool:
        own = takewhile(lambda word: word not in self._phrase_ends, after[: MAX_PHRASE_TOKENS // 2])
        return any(map(self._is_action, own))

    def _has_own_verb(self, after: Words) -> bool:
        own = list(
            takewhile(
                lambda word: word not in (",", ";", ".", "and", "or"), after[:MAX_PHRASE_TOKENS]
            )
        )
        return self._has_own_action(after) or not self._verbs.isdisjoint(own[:2])

    def _is_plain_list(self, cue_end: int, context: Context) -> bool:
        """Whether bare items follow the cue, as in "Denies fever; chills; night sweats"."""
        tokens = [*context.before[cue_end:], *context.span, *context.after]
        introduction = max(
            (at for at, x in enumerate(context.before[cue_end:]) if x in (":", SPACED_DASH)),
            default=-1,
        )
        tokens = tokens[introduction + 1 :]
        items = [
            x.split() for x in " ".join(x for x in tokens if x not in (":", ".", END)).split(";")
        ]
        own = context.before[cue_end:].count(";")
        if len(items) < 3 and ":" not in context.before:
            return False
        for item in items[: own + 1]:
            has_statement = any(not roles.separator for _, _, roles in self.scanner.scan(item))
            is_bare = all(word.isalpha() or word == "-" for word in item) and not any(
                map(self._is_action, item[1:])
            )
            if len(item) > _MAX_ITEM_WORDS or has_statement or not is_bare:
                return False
        return True
