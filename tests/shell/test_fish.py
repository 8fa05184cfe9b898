import shutil
import subprocess

import pytest
from fixing import make
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.shell.hooks.fish import as_bash, as_fish
from ai_cli.shell.parser import parse

pytestmark = pytest.mark.skipif(not shutil.which("fish"), reason=".ci/install-shells installs fish")

ALIKE = [
    "find . ! -type d -printf '%s\\t%p\\n'",
    "ls -a . | sort -r",
    "find . -name '*.txt' -exec echo {} \\;",
    "echo 'it'\\''s' \"$HOME/x\" ~ ./*.txt 2>&1",
]
OTHERWISE = [
    "echo 'a\\\\b' 'c\\'",
    'for f in *.txt; do echo "${f%.txt}"; done',
    "echo $(echo a b) `echo c` $'d\\te'",
    "X=1; echo $X ?.txt {a,b} %self",
    "printf '%q' 'a b'",
    "(cd / && pwd)\necho next",
]


@pytest.mark.parametrize("command", ALIKE + OTHERWISE)
def test_fish_does_what_bash_would(command):
    make("a.txt")
    line = as_fish(command)
    assert (line == command) == (command in ALIKE)
    by_fish = subprocess.check_output(["fish", "--no-config", "-c", line])
    assert by_fish == subprocess.check_output(["bash", "-c", command])


# `p` prints each of its arguments in brackets.
FISH_LINES = [
    r"""p 'it\'s' 'a\\b\n' "q\"\$x\n" a\ b \x41\n\t\101\u00e9 \* '' "" a#b [ab].txt ! `x` ^ a&b # c""",
    "p a\\\nb \\\n c |\n # why\n cat",
    "false; and p 1; or p 2; true; or p 3 && p 4; false; and p 5 || p 6; p $status",
    "not true; or p 1; not not true && p 2; ! false | false\nand p 3",
    "p (printf 'a b\\nc\\n') $(echo d e) \"$(printf 'f\\ng') (h)\" (pwd)/x (echo (echo i j)) (true)",
    'p $SPACED "$SPACED" $SPACED/x {$SPACED}y $nothing "$nothing" ~ ~/"a b" a~ \\~',
    "set x 'a b' *.txt; p $x; set -a x c; p $x; set -l y '*'; p $y $y.z; set --export Z 1; printenv Z",
    "set x (printf '1 2\\n3'); for each in $x {4,5}; p $each.txt; end",
    "p *.txt; p src/*/'c d'*; p **.md | sort; p src/** | sort; p **/*.txt | sort",
    "p {a,b}{1,2} x{,y} {} {a} HEAD@{1} {a,{b,c}}d { e, f } {1..3} '{g,h}' {*.txt,z} a,b",
    "sh -c 'echo o; echo e >&2' &> out; p 1 >>out; p 2 2>&1 &>> out; cat <out; rm out",
    "sh -c 'echo e >&2' &| tr e E",
    "begin; p 1; p 2; end | tac; begin p 3; end > out; cat out; rm out",
    "if false; p 1; else if true; and false; p 2; else; p 3; end; if not test -e no\n p 4\nend",
    "printf 'a b\\n c\\\\d\\n' | while read -l row; p $row; end",
    "V='a b' printenv V; command echo 1; builtin echo 2; true && p 3 & wait",
    "for f in *.txt; p (string replace -r 't$' '' -- $f) (math 1 + 2); end; contains a b; or count a b",
    "src/; p *; ..; cd src/sub; and p *",
]
IN_DOUBT = [
    "set x a b; rm $x.txt",
    "for i in 1 2; rm $x/a; set x a b; end",
    "rm (ls).bak",
    "rm $x[1]",
    "rm $$x",
    "rm a**b",
    "echo (cd src); rm a",
    "echo a | read x; rm $x",
    "begin; set -l x a; end; rm $x",
    "x=a rm $x",
    "eval 'rm a'",
    "source a.fish",
    "function f; rm a; end; f",
    "unset x; rm $x",
    "rm a 2>| cat",
    "rm 'a",
    "if true; rm a",
    "rm a; end",
]


def printed(*shell):
    return subprocess.run(shell, capture_output=True, check=False).stdout


def by_both(line):
    text = as_bash(line)
    parse(text)
    return (
        printed("fish", "--no-config", "-c", f"function p; printf '[%s]\\n' '' $argv; end\n{line}"),
        printed("bash", "-O", "globstar", "-c", f"p() {{ printf '[%s]\\n' '' \"$@\"; }}\n{text}"),
    )


@pytest.mark.parametrize("line", FISH_LINES)
def test_bash_does_what_fish_would(line, monkeypatch):
    make("a.txt", "b.txt", "top.md", "src/e.txt", "src/sub/c d.md", "src/.hidden.md")
    monkeypatch.setenv("SPACED", "a *")
    by_fish, by_bash = by_both(line)
    assert by_fish
    assert by_bash == by_fish


@pytest.mark.parametrize("line", IN_DOUBT)
def test_what_bash_would_do_otherwise_is_not_translated(line):
    assert as_bash(line) is None


def test_a_question_mark_covers_the_names_that_it_has_in_any_fish():
    make("a?", "ab")
    assert by_both("p a?")[1] == b"[]\n[a?]\n[ab]\n"


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from([*"a '\"\\{},~#=!-/", "$HOME''", "(echo b c)", "\\n", "''", "{x,y}"]), max_size=8
    )
)
def test_any_words_that_are_translated_are_the_same(pieces):
    line = "p " + "".join(pieces)
    if as_bash(line):
        by_fish, by_bash = by_both(line)
        assert by_fish in (by_bash, b"")  # fish runs nothing of a line that it rejects
