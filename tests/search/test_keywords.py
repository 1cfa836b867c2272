"""Codes, names and scripts are found as they are typed, and operators only where asked for."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sifted import Index
from sifted.search.keywords.analyser import parts_of, words_in

FILLER = " Follow-up was arranged with the clinic, and the plan was explained at length."


@pytest.fixture
def index_of(model, tmp_path):
    numbers = count()
    return lambda texts: Index.create(tmp_path / str(next(numbers)), texts, model=model)


@pytest.mark.parametrize(
    ("query", "wanted", "others"),
    [
        ("5-FU", "Started 5-FU.", ["FU in 5 days.", "FU 5."]),
        ("5FU", "Started 5-FU.", ["FU in 5 days."]),
        ("IL-6", "IL6 was high.", ["IL-2 for 6 weeks.", "6 miles from Chicago, IL."]),
        ("vitamin A", "Takes vitamin A daily.", ["Vitamin D.", "Vitamin C and a statin."]),
        ("hepatitis a", "Had hepatitis A.", ["Hepatitis B.", "A hepatitis panel."]),
        ("type 2 diabetes", "Type 2 diabetes.", ["Type 1 diabetes for 2 years."]),
        ("fibrosis", "Mild ﬁbrosis.", ["Fibre."]),
        ("hypertension", "Has hyper\u00adtension.", ["Tension."]),
        ("HbA1c", "ＨｂＡ１ｃ is 7.", ["Hb is 7."]),
        ("istanbul", "Born in İstanbul.", ["Born in Ankara."]),
        ("İSTANBUL", "Born in Istanbul.", ["Born in Ankara."]),
        ("Meniere", "Ménière's disease.", ["A manicure."]),
        ("K92.2", "Coded K922.", ["K92.1", "K 2, 92."]),
        ("K922", "Coded K92.2.", ["K92.1", "K921"]),
        ("B12", "Low B-12.", ["B6", "12 B cells."]),
        ("B-12", "Low B12.", ["B6", "12 B cells."]),
        ("B12", "Low B 12.", ["B6", "12 B cells."]),
        ("Crohn's", "Has Crohn disease.", ["It's a crown."]),
        ("Crohn", "Has Crohn’s.", ["It's a crown."]),
        ("xray", "An X-ray was taken.", ["Ray fish."]),
        ("1.5 mg", "Give 1.5mg.", ["Give 15 mg.", "Give 5.1 mg."]),
        ("AIDS", "Diagnosed with AIDS.", ["Hearing aid.", "Hearing aids."]),
        ("TENS", "Uses a TENS unit.", ["Ten days."]),
        ("ALL", "Treated for ALL.", ["All is well, all of it."]),
        ("बुखार", "रोगी को बुखार है।", ["रोगी को खार है।", "बख र"]),
        ("ไข้", "ผู้ป่วยมีไข้สูง", ["ผู้ป่วยกินไข่"]),
        ("肺炎", "患者患有肺炎。", ["肝炎，肺部正常。"]),
        ("癌", "诊断为肺癌。", ["诊断为肺炎。"]),
        ("CT", "胸部CT显示结节。", ["胸部MRI显示结节。"]),
        ("ぜんそく", "ぜんそくの既往があります。", ["かぜをひきました。"]),
        ("폐렴", "환자는 폐렴으로 입원했다.", ["환자는 폐암으로 입원했다."]),
    ],
)
def test_the_wanted_text_is_first_even_if_it_is_the_longest(index_of, query, wanted, others):
    texts = [*others, wanted + FILLER, *["The wound is dry."] * 5]
    shown = wanted.replace("\u00ad", "")
    with index_of(texts) as index:
        for mode in ("keyword", "both"):
            first = index.search(query, mode=mode)[0]
            assert (first.text, first.status) == (shown + FILLER, "present"), mode


@given(st.text())
def test_terms_have_no_spaces_and_are_the_same_by_word_and_by_text(text):
    words = [word for chunk in text.split() for _, _, word in words_in(chunk)]
    assert parts_of(text).split() == [part for word in words for part in word.parts]


TEXTS = ["Chest pain at rest.", "Pain in the chest.", "Chest pains and fever.", "Base excess -5."]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"chest pain"', "13"),
        ("“chest pain” -fever", "1"),
        ("pain +fever", "3"),
        ('chest -"chest pain" -excess', "2"),
        ('"pain in the chest"', "2"),
        ('+base -5 "', "4"),
    ],
)
@pytest.mark.parametrize("mode", ["meaning", "keyword", "both"])
def test_operators(index_of, query, expected, mode):
    with index_of(TEXTS) as index:
        hits = index.search(query, mode=mode, operators=True)
    assert "".join(sorted(hit.id for hit in hits)) == expected


def test_without_the_option_operators_are_text(index_of):
    with index_of(TEXTS) as index:
        assert index.search("-fever", mode="keyword")[0].id == "3"
        assert len(index.search('"chest pain"', mode="keyword")) == 3


def test_any_query_is_text(index_of):
    @given(
        st.lists(
            st.sampled_from([*"\"+-:*()[]\\/.,'?^~ \n\0aA1İ癌ั้\u00ad\ud800", "no ", "non"])
        ).map("".join)
    )
    def check(query):
        for hit in index.search(query, operators=True):
            assert all(0 <= start <= end <= len(hit.passage) for start, end in hit.highlights)

    with index_of([*TEXTS, "a-1 癌ั้ İ, non-A. no a\u00ada", "", "..."]) as index:
        check()
