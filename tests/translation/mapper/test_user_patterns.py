import pathlib

import pytest

from ai_cli.core.errors import UsageError
from ai_cli.translation.mapper import loading, phrasings, translate, user_patterns

pytestmark = pytest.mark.usefixtures("few_patterns")

GREET = """format = 1
[[pattern]]
id = "greet"
say = "greet {who:text} [loudly {mark=!}]"
posix = "echo 'hi {who}{[{mark}]}'"
examples = { "greet Al loudly" = "echo 'hi Al!'" }
"""


def write(text):
    path = pathlib.Path(loading.user_folder(), "mine.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def test_a_file_with_a_byte_order_mark_and_crlf_is_used_and_checked(place):
    write("\ufeff" + GREET.replace("\n", "\r\n"))
    assert translate('please greet "it\'s me"', place).command == "echo 'hi it'\\''s me'"
    assert phrasings()[0] == "greet Al loudly"
    assert user_patterns.check() == []


def test_check_reports_a_wrong_example():
    write(GREET.replace("hi Al!", "bye"))
    (problem,) = user_patterns.check()
    assert "mine.toml: pattern greet" in problem
    assert "instead of echo 'bye'" in problem


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("format = 1", "format = 2", "format = 1"),
        ("[[pattern]]", "[[pattern]", "not valid TOML"),
        ("who:text", "who:person", "pattern greet: unknown slot type person"),
        ("=!}]", "=!}", r"pattern greet: a closing \] is missing"),
        ("posix", "possix", "pattern greet: unknown key possix"),
        ("'hi {who}{[{mark}]}'", '\\"{who}\\"', "pattern greet: .* double quotes"),
        ("'hi {who}{[{mark}]}'", "{whom}", "pattern greet: no wording fills"),
    ],
)
def test_a_broken_file_is_one_line_that_names_the_cause(right, wrong, cause, place):
    write(GREET.replace(right, wrong))
    with pytest.raises(UsageError, match=f"mine.toml.*{cause}") as raised:
        translate("show all files", place)
    assert "\n" not in str(raised.value)


def test_a_saved_command_comes_back_exactly_and_beats_a_shipped_one(place):
    command = "sudo awk '{print}' \"$HOME\" {[x]} \\\n  # \u00e9"
    path = user_patterns.save("Show all files", command)
    assert translate("show all files.", place).command == command
    assert user_patterns.check() == []
    with pytest.raises(UsageError, match=f"already saved.*{path}"):
        user_patterns.save("show all files", "ls")


@pytest.mark.parametrize("phrase", ["", "undo", "!ls", "run (it|this)", "say 'hi'"])
def test_a_phrase_that_could_never_match_is_refused(phrase):
    with pytest.raises(UsageError):
        user_patterns.save(phrase, "ls")
