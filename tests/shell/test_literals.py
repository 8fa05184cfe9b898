import subprocess

import pytest

from ai_cli.shell import literals

AWKWARD = ["a.b*c", "[x]^$", "a\\b/c&d", "(a|b)+{1}?", 'say "hi"']


def output(*command, text=""):
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


@pytest.mark.parametrize("text", AWKWARD)
def test_each_program_reads_the_text_back(text):
    lines = f"{text}\naxbbc\nab\n"
    assert output("grep", "-e", literals.regex_literal(text), text=lines) == text + "\n"
    assert output("grep", "-Ee", literals.extended_regex_literal(text), text=lines) == text + "\n"
    script = f"s/{literals.sed_pattern(text)}/<{literals.sed_replacement(text)}>/p"
    assert output("sed", "-n", script, text=lines) == f"<{text}>\n"
    assert output("awk", f'BEGIN {{print "{literals.string_literal(text)}"}}') == text + "\n"


def test_globs(work):
    for name in ("-a $x.txt", "[a]*", "ab"):
        (work / name).touch()
    assert output("find", ".", "-name", literals.glob_literal("[a]*")) == "./[a]*\n"
    assert output("bash", "-c", "ls " + literals.quote_glob("* $x.txt")) == "./-a $x.txt\n"
