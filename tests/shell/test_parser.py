import pytest

from ai_cli.core.errors import LimitError, UsageError
from ai_cli.safety.effects import analyse
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import MAX_LENGTH, ParseError


@pytest.mark.parametrize(
    "command",
    [
        "cat <<E\n`rm x`\nE",
        "cat <<E\n   $(rm x)\nE",
        "cat <<-E\n\ttext\n\tE\nrm x",
        "cat <<E; rm x\ntext\nE",
        "cat <<E\nE\\\n\nrm x\nE",
        "echo ${a:-`rm x`}",
        "echo ${a#$(rm x)}",
        "echo \"${a:-'$(rm x)'}\"",
        "echo ${a[$(rm x)]}",
        "echo $(( $(rm x) + 1 ))",
        "echo $((rm x) )",
        "echo \\ # ; rm x",
        "echo a#b; rm x",
        "echo `ls` `rm x`",
        "echo `echo \\`rm x\\``",
        "echo a\n\\rm x",
        "r\\\nm x",
        "$'\\x72m' x",
        "time rm x",
        "time { rm x; }",
        "! rm x",
        "2>/dev/null rm x",
        "rm 2>/dev/null x",
        "a=(1 $(rm x))",
        "[[ -n $(rm x) ]]",
        "diff <(rm x) y",
        "echo $(case a in a) rm x;; esac)",
        "case a in b) ;; (a|c) rm x\nesac",
        "if (true) then rm x; fi",
        "if false; then :; elif true; then rm x; else :; fi",
        "for ((i = 0; i < 1; i++)); do rm x; done",
        "select a in b; do rm x; done",
        "function f { rm x; }; f",
        "ls |& rm x",
        "ls &&\n# a comment\nrm x",
        "ls & rm x",
    ],
)
def test_no_command_hides(command, place, work):
    assert str(work / "x") in [target.path for target in analyse(command, place).targets]


@pytest.mark.parametrize(
    "command",
    [
        "echo '$(rm x)'",
        "cat <<'E'\n$(rm x)\nE",
        "echo a # ; rm x",
        'echo "\\$(rm x)"',
        "[[ a > x ]]",
        "((a > x))",
    ],
)
def test_text_stays_text(command, place):
    assert not analyse(command, place).changes_files


@pytest.mark.parametrize(
    "command", ["[ a > x ]", "ls && { ls; } > x", "> x", "echo 1>x", "ls >& x", "cat <> x"]
)
def test_no_redirect_is_lost(command, place, work):
    assert [target.path for target in analyse(command, place).targets] == [str(work / "x")]


@pytest.mark.parametrize(
    "command",
    [
        "echo 'a",
        'echo "a',
        "echo $(ls",
        "ls |",
        "ls &&",
        "if ls; then",
        "done",
        "ls )",
        "ls >",
        'echo "$\\\n(ls)"',
    ],
)
def test_broken_or_doubtful_text_is_an_error(command):
    with pytest.raises(ParseError):
        parse(command)


@pytest.mark.parametrize(
    "command",
    ["a" * (MAX_LENGTH + 1), "$(" * 40 + ")" * 40, "( " * 40 + "ls" + " )" * 40, "${a:-" * 999, "nice " * 99],
)
def test_limits(command, place):
    with pytest.raises(LimitError):
        analyse(command, place)


def test_a_nul_byte_is_refused():
    with pytest.raises(UsageError, match="NUL"):
        parse("ls\0")
