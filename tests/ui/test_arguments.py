"""Which arguments are options, and which are words."""

import shlex

import pytest

from ai_cli.core.errors import UsageError
from ai_cli.ui.arguments import as_explain, parse
from ai_cli.ui.options import OPTIONS, TAKES_VALUE, values_of
from ai_cli.ui.parser import parser


@pytest.mark.parametrize(
    ("line", "words", "options"),
    [
        ("append npx --yes to notes.txt", "append npx --yes to notes.txt", ""),
        ("what does ls -la do", "what does ls -la do", ""),
        ("what does df -h do --json", "what does df -h do", "json"),
        ("--yes add --max-risk high to a.txt --json", "add --max-risk high to a.txt", "yes json"),
        ("add --model=x --version --help to a.txt", "add --model=x --version --help to a.txt", ""),
        ("--model m list files --shell zsh --yes", "list files", "model shell yes"),
        ("add --command --ye to a.txt", "add --command --ye to a.txt", ""),
        ("add npx --yes -- -x to a.txt", "add npx --yes -x to a.txt", ""),
        ("--yes delete -- -rf --json", "delete -rf --json", "yes"),
        ("add -5 and - to '-x y' --yes", "add -5 and - to -x y", "yes"),
        ("explain what is ls -la", "explain what is ls -la", ""),
        ("what is git log --oneline --json", "what is git log --oneline", "json"),
        ("what is df -h", "what is df -h", ""),
        ("explain --json rm --force x -v", "explain rm --force x -v", "json"),
        ("--command rm --yes x -v --print", "rm --yes x -v", "command print"),
        ("undo --yes last --force 2", "undo last 2", "yes force"),
        ("undo my --yes last commit", "undo my --yes last commit", ""),
        ("fix --yes 'ls -x'", "fix ls -x", "yes"),
        ("/agent --json add a --yes flag", "/agent add a --yes flag", "json"),
        ("fix --yes the links", "fix --yes the links", ""),
        ("patterns --json save --yes my words", "patterns save my words", "json yes"),
        ("agent --yes 'fix it' --network", "agent fix it", "yes network"),
        ("agent --yes document the --network flag", "agent document the --network flag", "yes"),
    ],
)
def test_inside_a_request_an_option_is_a_word(line, words, options):
    found, usual = vars(parse(shlex.split(line))), vars(parse([]))
    given = {name for name in found if found[name] != usual[name]} - {"words", "options_as_words"}
    assert (" ".join(found["words"]), given) == (words, set(options.split()))


@pytest.mark.parametrize(
    "line",
    [
        "--yes delete a.txt --dryrun",
        "--yes delete the file --dry",
        "--yes --command rm a.txt --dry-rn",
        "--yes delete a.txt -n",
        "-la list files",
        "list files --mode",
        "list files --mode quick",
        "undo -x 2",
        "what is --clear-history",
    ],
)
def test_a_wrong_option_first_or_last_is_an_error(line):
    with pytest.raises(UsageError):
        parse(shlex.split(line))


def test_options_read_without_argparse_have_the_values_that_it_would_give():
    plain = [(flag,) for flag, takes_value in TAKES_VALUE.items() if flag in OPTIONS and not takes_value]
    plain += [(flag, choice) for flag, settings in OPTIONS.items() for choice in settings.get("choices", ())]
    for given in ([], plain, plain[::-1], *([each] for each in plain)):
        assert vars(values_of(given)) == vars(parser().parse_args([text for each in given for text in each]))


@pytest.mark.parametrize(
    ("text", "is_command"),
    [("git stash pop", True), ("cat a.txt", True), ("ls", True), ("find results", False), ("it's -1", False)],
)
def test_explain_tells_a_command_from_english(text, is_command):
    assert as_explain(f"explain {text}") == text * is_command
