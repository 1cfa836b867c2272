"""Word frequency files and stop word files."""

import pytest

from sifted import SiftedError
from sifted.io.files.wordlists import read_frequencies, read_stop_words


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        "the 1500\nfever 2\n",
        "word,count\r\nthe,1500\r\nfever,2",
        "the\t1,500\n\nfever 1\nfever 1e0\n",
    ],
)
def test_frequency_files(file, content):
    assert read_frequencies(file("counts", content)) == {"the": 1500, "fever": 2}


@pytest.mark.parametrize("line", ["fever", "fever -1", "fever 0,5", "fever 1.2.3"])
def test_bad_frequency_lines(file, line):
    with pytest.raises(SiftedError, match="line 2"):
        read_frequencies(file("counts", f"the 5\n{line}\n"))


def test_stop_word_files(file):
    assert read_stop_words(file("stops", "# mine\nthe\r\nof, and ,\n")) == ["the", "of", "and", ","]
