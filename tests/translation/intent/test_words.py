import pytest

from ai_cli.translation.intent.words import split


@pytest.mark.parametrize(
    ("request_text", "texts"),
    [
        ("Delete Notes.TXT.", ["Delete", "Notes.TXT"]),
        ("go to ..", ["go", "to", ".."]),
        ("list src/.", ["list", "src/."]),
        ("show \u201cmy file\u201d, then `b c'?", ["show", "my file", ",", "then", "b c"]),
        ("open bob's 'it's here'", ["open", "bob's", "it's here"]),
        ("cat report (1).pdf (now)", ["cat", "report", "(1).pdf", "(", "now"]),
        (r'write "say \"hi\" now" to "C:\a\" then', ["write", 'say "hi" now', "to", "C:\\a\\", "then"]),
        ("rm ./build/*.o a?.c", ["rm", "./build/*.o", "a?.c"]),
    ],
)
def test_names_stay_as_typed(request_text, texts):
    assert [word.text for word in split(request_text)] == texts


def test_keys_spell_out_contractions_and_skip_quoted_text():
    assert [word.key for word in split("What\u2019s in 'list'")] == ["what", "is", "in", ""]


def test_the_brackets_of_a_sum_are_kept_and_those_of_an_aside_are_pauses():
    assert [word.text for word in split("2 * (3 + 4)")] == ["2", "*", "(3", "+", "4)"]
    assert [word.key for word in split("sort (ignoring case) it")] == [
        "sort",
        ",",
        "ignoring",
        "case",
        ",",
        "it",
    ]
