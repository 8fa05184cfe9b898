"""What the mapper and a model's checks give in each dialect."""

import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from model_server import ModelServer, answer
from other_shells import needs, place_in, run_in_powershell

from ai_cli.core.records import NoAnswer
from ai_cli.providers import Connection
from ai_cli.safety.effects import analyse
from ai_cli.shell.powershell.quoting import quote, quote_for_program, string
from ai_cli.shell.quoting import quote as quote_for_posix
from ai_cli.shell.tools import tools
from ai_cli.translation.generator import example_bank
from ai_cli.translation.generator.examples import with_examples
from ai_cli.translation.generator.generation import Draft, generate
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.validation import problems
from ai_cli.translation.mapper import translate

AWKWARD = [
    "plain", "", "a b", "it's", "\u2018curly\u2019", "\u201cdouble\u201d", "$(ni ran)", "`n", "a,b",
    "@a", "#a", "a;b", "1kb", "007", "0x10", ".5", "1e3", "-1", "-Force", "-a.b", "-a:b",
    "--a=b.c", "\u2013dash", "two\nlines $x\t\u201d", "{a}", "(a)", "a|b", "a>b", "*", "~",
    "=ls", "a=b", "café", "\U0001f600", "\x1b[0m", "HEAD@{1}", "a\\b", '"',
]  # fmt: skip


@needs("pwsh")
def test_a_quoted_value_stays_itself_in_powershell(work):
    (work / "file").touch()
    as_json = " | ConvertTo-Json -Compress -EscapeHandling EscapeNonAscii"
    commands = [
        f'& {{ $args | % {{ "$_" }} }} {" ".join(map(write, AWKWARD))}{as_json}' for write in (quote, string)
    ]
    commands.append(
        f'(printf \'%s\\0\' {" ".join(map(quote_for_program, AWKWARD))}) -join "`n" -split "`0"{as_json}'
    )
    results = [json.loads(output) for output, _ in run_in_powershell((work, command) for command in commands)]
    assert results == [AWKWARD, AWKWARD, [*AWKWARD, ""]]
    assert os.listdir(work) == ["file"]


@needs("zsh")
def test_a_quoted_value_stays_itself_in_zsh():
    script = "printf '%s\\0' " + " ".join(map(quote_for_posix, AWKWARD))
    printed = subprocess.run(["zsh", "-fc", script], capture_output=True, text=True, check=True).stdout
    assert printed.split("\0")[:-1] == AWKWARD


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ('commit with message "it\'s $5"', "git commit -m 'it''s $5'"),
        ("list docker containers", "docker ps"),
        ("show ~/a.txt", 'Get-Content -LiteralPath "$HOME/a.txt"'),
        ("go to my home directory", "Set-Location -LiteralPath $HOME"),
        ("kill process 4242", "Stop-Process -Id 4242"),
    ],
)
def test_answers_in_powershell(work, request_, command):
    assert translate(request_, place_in(work, "pwsh")).command == command


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ("show the kernel release", "in PowerShell"),
        ("delete all files with permissions 644", "in PowerShell"),
        ("create a folder named x with mode 700", "in PowerShell"),  # its form has no place for the mode
        ("replace cat with dog in latin.txt", "not UTF-8"),
        ("remove blank lines from windows.txt", "line endings"),
    ],
)
def test_what_powershell_cant_do_faithfully_gets_no_answer(work, request_, reason):
    (work / "latin.txt").write_bytes(b"caf\xe9 cat\n")
    (work / "windows.txt").write_bytes(b"a\r\n\r\n")
    assert translate(request_, place_in(work, "bash")).command
    assert reason in translate(request_, place_in(work, "pwsh")).reason


def test_bashs_own_builtins_get_no_answer_in_zsh(work):
    request = "list the readline key bindings"
    assert translate(request, place_in(work, "bash")).command.startswith("bind")
    assert "zsh" in translate(request, place_in(work, "zsh")).reason


def with_bsd(work, *programs):
    """Stand-ins that answer `--version` as BSD's tools do, ahead of the system's own."""
    folder = work.parent / "-".join(programs)
    folder.mkdir()
    for name in programs:
        (folder / name).write_text(f"#!/bin/sh\necho '{name}: illegal option -- -' >&2; exit 1\n")
        (folder / name).chmod(0o755)
    return place_in(work, "bash", PATH=f"{folder}:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("request_", "part"),
    [
        ("replace cat with dog in n.txt", "sed -i '' 's/cat/dog/g' n.txt"),
        ("when was n.txt last modified?", "stat -f %Sm"),
        ("show the 3 largest files", "-exec stat -f '%z%t%N' {} +"),
        ("what was the date 30 days ago", "date -v-30d"),
        ("total size of all .txt files", "du -ch"),
        ("find executable files", "-exec test -x {} \\;"),
    ],
)
def test_answers_for_bsds_tools(work, request_, part):
    (work / "n.txt").write_text("cat\n")
    command = translate(request_, with_bsd(work, "find", "sed", "stat", "date", "du")).command
    assert part in command
    assert "--files0" not in command


@pytest.mark.parametrize(
    ("has_gnu", "command", "written"),
    [
        (False, "sed -i '' s/a/b/ n.txt", ["n.txt"]),
        (False, "sed -i .bak s/a/b/ n.txt", ["n.txt.bak", "n.txt"]),
        (True, "sed -i s/a/b/ n.txt", ["n.txt"]),
        (True, "/usr/bin/sed -i .bak s/a/b/ n.txt", ["n.txt.bak", "n.txt"]),
        (True, "sed -i '' s/a/b/ n.txt", ["n.txt"]),
    ],
)
def test_on_a_mac_the_edited_file_is_foreseen_whichever_sed_comes_first(
    work, monkeypatch, has_gnu, command, written
):
    (work / "n.txt").write_text("a\n")
    (work.parent / "gnubin").mkdir()
    (work.parent / "gnubin/sed").symlink_to(shutil.which("sed"))
    place = place_in(work, "bash", PATH=f"{work.parent}/gnubin:" * has_gnu + "/usr/bin:/bin")
    monkeypatch.setattr("ai_cli.safety.effects.handlers.sed.sys", SimpleNamespace(platform="darwin"))
    assert [os.path.basename(target.path) for target in analyse(command, place).targets] == written


def test_each_tool_is_told_apart_from_the_others_and_from_the_shell(work):
    (work / "a.txt").write_text("cat\n")
    place = with_bsd(work, "sed")._replace(shell="zsh")
    assert (tools(place.env, "sed"), tools(place.env, "find")) == ("BSD", "GNU")
    assert "sed -i ''" in translate("replace cat with dog in all .txt files", place).command
    assert "-printf" in translate("show the 3 largest files", place).command


def test_gnus_tools_are_known_outside_the_systems_folders(work):
    shutil.copy(shutil.which("sed"), work)
    assert tools({"PATH": str(work)}) == "GNU"


def test_a_flag_that_bsd_lacks_gets_no_answer(work):
    assert isinstance(translate("list files sorted by extension", with_bsd(work, "find", "ls")), NoAnswer)


def asked(request, place, *replies):
    with ModelServer(*replies) as server, Connection(server.backend("ollama")) as model:
        return generate(Question(request), model, place), server.requests


@needs("pwsh")
@pytest.mark.parametrize(
    ("faulty", "fault"),
    [
        (answer("for f in *; do echo $f; done"), "was not valid PowerShell"),
        ("```bash\nls\n```", "was bash, not PowerShell"),
        ("There are several ways to do this.", "was prose"),
        (answer("Get-Everything"), "uses Get-Everything"),
        (answer("Get-ChildItem -Largest"), "-Largest, which fits none"),
    ],
)
def test_a_models_reply_is_checked_as_powershell(work, faulty, fault):
    result, (first, second) = asked(
        "list things", place_in(work, "pwsh"), faulty, "```powershell\ngci -r\n```"
    )
    assert "PowerShell 7" in first.messages[0][1]
    assert "find /srv" not in str(first.messages)
    assert fault in second.messages[-1][1]
    assert (result.command, result.warnings) == ("gci -r", ())


@needs("pwsh")
def test_the_examples_for_powershell_pass_our_checks(work):
    place, examples = place_in(work, "pwsh"), list(example_bank.examples_for("powershell"))
    assert not any(problems(each.command, Question(each.request), place) for each in examples)
    assert with_examples(Question("wibbly count the css files"), place).examples[-1] in [
        each._make(text.replace("/srv/", "") for text in each) for each in examples
    ]


@needs("pwsh")
def test_a_placeholder_is_filled_with_powershells_quoting(work):
    draft, _ = asked("show it", place_in(work, "pwsh"), answer("gc <file>; 'a <file>'; \"b <file>\""))
    assert isinstance(draft, Draft)
    assert draft.filled({"<file>": "$x's"}).command == "gc '$x''s'; 'a $x''s'; \"b `$x's\""


@needs("zsh")
def test_a_models_reply_is_checked_as_zsh(work):
    result, (first, _) = asked("list things", place_in(work, "zsh"), answer("echo }"), answer("ls *(.)"))
    assert ", zsh, " in first.messages[0][1]
    assert result.command == "ls *(.)"
