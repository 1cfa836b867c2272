"""An error or a warning names the place in a file, and never quotes a note."""

import warnings

import pytest

from sifted import SiftedError
from sifted.embedding.adaptation.glossary import read_glossary
from sifted.io.files.wordlists import read_frequencies
from sifted.io.readers.columns import column_named, text_column
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.judgements import read_judgements, read_queries
from sifted.io.readers.pairs import read_scored_pairs

NOTE = "Zed has had HIV since May."


def rows(path):
    return list(open_table(path, ReadOptions()).rows())


def text_with_header(path):
    return text_column(open_table(path, ReadOptions(header=True)), None)


def missing_column(path):
    return column_named(open_table(path, ReadOptions(header=True)), "body")


def pairs(path):
    return read_scored_pairs(path, ReadOptions())


@pytest.mark.parametrize(
    ("name", "content", "read", "expected"),
    [
        ("a.csv", f"Zed,HIV\nAmy,{NOTE}\n", rows, "first row for names"),
        ("a.csv", "Zed,HIV\nAmy,flu\n", rows, "first row for data"),
        ("a.csv", f"id,text\n1,{NOTE},{NOTE}\n", rows, "line 2: 3 cells"),
        ("a.csv", f'id,text\n1,"{NOTE}\n', rows, "line 2: a double quote"),
        ("a.csv", f"ward,{NOTE}\n1,{NOTE}\n", missing_column, "Choose from: ward, 2."),
        ("a.csv", f"{NOTE},{NOTE}\n{NOTE},{NOTE}\n", text_with_header, "which of 1, 2 holds"),
        ("a.csv", f"ward,{NOTE}\nA,{NOTE}\n", text_with_header, "read the texts from '2'"),
        ("a.jsonl", f'{{"text": "{NOTE}\n', rows, "line 1 is not JSON"),
        ("a.json", f'[{{"text": "a"}}, {{"text": {NOTE}}}]', rows, "item 2 is not JSON"),
        ("a.csv", f"text1,text2,score\na,b,1\na,b,{NOTE}\n", pairs, "row 2: the score"),
        ("a.csv", f"qid,docid,rel\n1,2,1\n1,{NOTE},{NOTE}\n", read_judgements, "row 2: the rel"),
        ("a.txt", f"1 0 d 1\n\n{NOTE}\n", read_judgements, "line 3 is not in TREC"),
        ("a.jsonl", f'{{"{NOTE}": 1, "a": 2}}', read_judgements, "among 1, a."),
        ("a.jsonl", f'{{"{NOTE}": 1, "a": 2}}', read_queries, "among 1, a."),
        ("a.txt", f"fever 3\n{NOTE}\n", read_frequencies, "line 2 is not a word"),
        ("a.csv", f"term,expansion\np1,{NOTE}\np1,Zed\n", read_glossary, "row 2 gives"),
    ],
)
def test_a_message_names_the_place_and_not_the_text(tmp_path, name, content, read, expected):
    (tmp_path / name).write_text(content)
    errors = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            read(tmp_path / name)
        except SiftedError as error:
            errors.append(error)
    said = " ".join(map(str, [*(warning.message for warning in caught), *errors]))
    assert expected in said
    assert "Zed" not in said
    assert "HIV" not in said
