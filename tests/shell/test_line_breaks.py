"""A command that is broken into lines is the same command to each shell."""

import json
import random
import subprocess

import pytest
from other_shells import needs, run_in_powershell

from ai_cli.shell.dialects import BASH, POWERSHELL
from ai_cli.shell.line_breaks import broken

SQL = "SELECT a, sum(b) FROM t LEFT JOIN u ON x WHERE c = 1 AND (d OR e) GROUP BY a ORDER BY 2"
FOR_ALL = [
    *("-name", "-exec", "--long-option=value", "word", "some/longer/path.txt", "a\\ b", "\\;", "\\(", "'!'"),
    *("'a | b && c'", '"a  b -x"', "'it'\\''s here'", '"say \\"a b\\" -x"', "''", "café", "a#b", "'# a'"),
    *(f"'{SQL}'", f'"{SQL}"', "\"FROM 'a b.csv' WHERE \\\"x, y\\\" = ' FROM ' AND b LIMIT 1\""),
]
NOT_FOR_FISH = ['"$(echo "a  -b | c")"', "${none:-a -b}", '"${none:-"a  -b"}"', "`echo a  b`", "$'a \\' -b'"]
NOT_FOR_FISH += ["$((1 + 2))", "$(echo 'a  b' | cat)", "{a,b}", '"$(echo a)  -b"']
FOR_POWERSHELL = [
    "-Name",
    "word",
    "'a | -B'",
    "'it''s -A'",
    '"a `" -B | c"',
    "(1 + 2)",
    "{ 1 }",
    "@('a', 'b')",
]
FOR_POWERSHELL += ['"$("a -B | c")"', "\u2018a -B | c\u2019", "a` -B", f"'{SQL}'"]


def commands(words, joints, count):
    rng = random.Random(18)
    for _ in range(count):
        calls = [
            "show " + " ".join(rng.choices(words, k=rng.randint(1, 8))) for _ in range(rng.randint(1, 4))
        ]
        yield "".join(call + rng.choice(joints) for call in calls[:-1]) + calls[-1], rng.randint(20, 80)


@pytest.mark.parametrize("shell", [pytest.param(name, marks=needs(name)) for name in ("bash", "zsh", "fish")])
def test_each_program_gets_the_same_words(shell):
    is_fish = shell == "fish"
    cases = list(commands(FOR_ALL + NOT_FOR_FISH * (not is_fish), (" && ", "; ", " | true || "), 120))
    show = (
        "function show; printf '<%s>' $argv; echo; end"
        if is_fish
        else "show() { printf '<%s>' \"$@\"; echo; }"
    )
    whole = [command for command, _ in cases]
    in_lines = [broken(command, BASH, columns) for command, columns in cases]
    before, after = (
        subprocess.run([shell], input="\n".join((show, *script)), capture_output=True, text=True)
        for script in (whole, in_lines)
    )
    assert sum("\n" in each for each in in_lines) > 60
    assert (before.stderr, after.stderr, before.stdout.count("\n") > 120) == ("", "", True)
    assert after.stdout == before.stdout


@needs("pwsh")
def test_powershell_reads_the_same_tokens(work):
    cases = list(commands(FOR_POWERSHELL + ["-Path a"] * 9, (" | ", " && ", "; "), 60))
    in_lines = [broken(command, POWERSHELL, columns) for command, columns in cases]
    (work / "texts").write_text(json.dumps([command for command, _ in cases] + in_lines))
    script = """foreach ($text in Get-Content -Raw texts | ConvertFrom-Json) {
        $tokens = $faults = $null
        $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$tokens, [ref]$faults)
        $words = $tokens | Where-Object Kind -notin NewLine, LineContinuation
        "$($faults.Count) $($tree.EndBlock.Statements.Count) $($words.Text -join '~')" }"""
    read = run_in_powershell([(work, script)])[0][0].splitlines()
    assert (len(read), sum("\n" in each for each in in_lines) > 20) == (120, True)
    assert read[60:] == read[:60]


@pytest.mark.parametrize(
    "lines",
    [
        ["du -ah /var/log/some/other/folder \\", "  | sort -rh | head -n 20"],
        ["mkdir -p backups/january \\", "  && cp -r src backups/january"],
        ["find . -type f -name '*.log' \\", "    ! -path '*/.git/*' -mtime +7 \\", "    -exec gzip {} +"],
        [
            "find . -name '*.jpg' \\",
            "    -exec sh -c \\",
            "    'echo a long line about $1 and more' \\",
            "    _ {} \\;",
        ],
        ['ai-cli query "SELECT town, count(*) \\', "FROM 'people.csv' WHERE age > 30 \\", 'GROUP BY town"'],
        ["grep 'one long pattern | that holds spaces && more' \\", "    a.txt"],
    ],
)
def test_it_breaks_where_a_person_would(lines):
    command = " ".join(line.strip(" \\") for line in lines)
    assert broken(command, BASH, 40).split("\n") == lines
    assert broken(command, BASH, 200) == command
