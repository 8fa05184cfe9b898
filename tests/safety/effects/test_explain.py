import pytest

from ai_cli.safety.effects.explain import explain


def rows(command, place):
    return [f"{'  ' * depth}{text}: {meaning}" for depth, text, meaning in explain(command, place)]


def test_each_stage_flag_and_operand_has_a_row(place, work):
    (work / "a.log").touch()
    assert rows("sort -rk 2 *.log 2>/dev/null | frob -x && sudo rm --force 'my file'", place) == [
        "sort: sorts lines",
        "  -r: in reverse order",
        "  -k 2: by this field",
        "  *.log: a file to sort (here a.log)",
        "  2> /dev/null: throws errors away",
        "|: passes that output to",
        "frob: is not a known program",
        "  -x: a flag",
        "&&: then, if that succeeded",
        "sudo: runs a command as another user",
        "  rm: removes files",
        "    --force: never asks, and passes over missing files",
        "    'my file': what to remove",
    ]


def test_commands_inside_commands_are_explained(place):
    assert rows("find . -name '*.c' -exec sh -c 'wc $(pwd)' \\;", place) == [
        "find: searches a folder's tree for files",
        "  .: where to search",
        "  -name '*.c': whose name matches",
        "  -exec: runs this on what is found",
        "    sh: runs shell commands",
        "      -c: runs the text that follows",
        "      'wc $(pwd)': the commands",
        "        wc: counts lines, words and bytes",
        "          $(pwd): a file",
        "            $( ): is replaced by what this prints",
        "              pwd: prints the working folder",
        "    \\;: once for each path",
    ]


def test_a_loop_doesnt_show_values_that_it_will_change(place):
    assert rows("for HOME in a; do ls $HOME; done", place)[-1] == "    $HOME: what to list"


def test_text_that_doesnt_parse_says_why(place):
    assert rows('echo "a', place) == ["echo \"a: doesn't parse: a double quote is never closed"]


@pytest.mark.parametrize(
    ("command", "text", "meaning"),
    [
        ("find . -mtime +7", "-mtime +7", "changed more than 7 whole days ago"),
        ('find . -mtime "$days"', '-mtime "$days"', "changed this many whole days ago: + more, - less"),
        ("sed s/cat/dog/g a", "s/cat/dog/g", "replaces every match of cat with dog"),
        ("dd if=a of=b", "of=b", "writes over this file or disk"),
        ("python3 -mpip list", "pip list", "lists"),
    ],
)
def test_a_value_is_read_out_where_its_description_can(command, text, meaning, place):
    assert {row.text: row.meaning for row in explain(command, place)}[text].startswith(meaning)
