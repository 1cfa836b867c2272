"""Part the cells of an RTF table as those of an HTML table are parted."""

TABLE_WORDS = {"trowd", "clvmrg", "cellx", "intbl", "cell", "row"}
_MAX_LABEL_CHARACTERS = 100


class RtfTable:
    """Follows the control words of the rows that are written to one list of texts."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._cell_start: int | None = None
        self._column = self._defined_columns = 0
        self._merged_columns: set[int] = set()  # whose cell continues the one above
        self._labels: dict[int, str] = {}

    def read_word(self, word: str) -> None:
        if word == "trowd":
            self._defined_columns, self._merged_columns = 0, set()
        elif word == "clvmrg":
            self._merged_columns.add(self._defined_columns)
        elif word == "cellx":
            self._defined_columns += 1
        elif word == "intbl" and self._cell_start is None:
            self._cell_start = len(self._texts)
        elif word == "cell":
            self._end_cell()
        elif word == "row":
            if self._column and self._texts[-1] in ("\t", "\n"):
                self._texts.pop()
            self._texts.append("\n")
            self._cell_start, self._column = None, 0

    def _end_cell(self) -> None:
        start = len(self._texts) if self._cell_start is None else self._cell_start
        text = "".join(self._texts[start:]).rstrip("\n")
        if self._column in self._merged_columns and not text.strip():
            # A label such as "Denies" holds for each row that it spans.
            text = self._labels.get(self._column, "")
        self._labels[self._column] = text if len(text) <= _MAX_LABEL_CHARACTERS else ""
        # After a cell of several lines, the next does not go with only the last of them.
        has_lines = "\n" in text.strip()
        self._texts[start:] = [text, "\n" if has_lines else "\t"]
        self._cell_start, self._column = len(self._texts), self._column + 1
