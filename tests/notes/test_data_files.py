import tomllib
from collections import Counter

from sifted.notes.lexicon import DATA_FOLDER


def test_no_word_list_hides_one_of_the_same_name_in_another_file():
    files = [tomllib.loads(x.read_text(encoding="utf-8")) for x in DATA_FOLDER.glob("*.toml")]
    names = Counter(name for lists in files for name in lists)
    assert max(names.values()) == 1
