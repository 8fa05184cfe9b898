"""The command line's contract: streams, statuses and JSON."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from driving import APPROVING, PROGRAM, cli, cli_json
from model_server import BACKENDS, ModelServer, answer, stopped_server
from scratch import fill, picture, shell

import ai_cli

KEYS = {
    *("request", "command", "source", "category", "explanation", "risk", "reasons", "undo"),
    *("preview", "changes", "suggestions", "candidates", "exit_code", "error"),
}


def test_print_gives_only_the_command_and_leaves_no_trace(work, home):
    done = cli("create", "folder", "named", "projects", "--print")
    assert (done.stdout, done.stderr, done.returncode) == ("mkdir -p projects\n", "", 0)
    assert os.listdir() == []
    assert not list(home.rglob("history.db"))


def test_an_offline_call_imports_no_heavy_library():
    imported = cli("--yes", "create folder named projects", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "ai_cli" in packages
    assert not packages & {"google", "ollama", "openai", "rich", "prompt_toolkit", "dotenv"}


def test_dry_run_json(work):
    fill(work)
    before = picture(work)
    found = cli_json("--dry-run", "delete log files older than 7 days")
    assert found.keys() >= KEYS
    assert [
        found[key] for key in ("source", "category", "risk", "undo", "preview", "exit_code", "error")
    ] == [*("pattern", "files", "high", "full", "rehearsed", None, None)]
    assert found["changes"] == [{"path": f"logs/{name}.log", "change": "deleted"} for name in ("new", "old")]
    assert picture(work) == before


def test_json_after_a_run_has_the_changes_and_nothing_else_on_standard_output(work):
    fill(work)
    done = cli("--json", *APPROVING, "--command", "echo said; mv docs manual; exit 3")
    found = json.loads(done.stdout)
    assert (done.returncode, found["exit_code"], found["source"]) == (3, 3, "literal")
    assert "said\n" in done.stderr
    assert {(change["path"], change["change"]) for change in found["changes"]} == {
        (f"{folder}/{name}", change)
        for folder, change in (("docs", "deleted"), ("manual", "created"))
        for name in ("d.md", "guide.md")
    }


def test_no_command():
    done = cli("--json", "frobnicate")
    found = json.loads(done.stdout)
    assert (done.returncode, found["command"], found.keys() >= KEYS) == (125, None, True)
    assert "frobnicate" in found["error"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--command", "ls"], 126),
        (["--command", "--yes", "ls"], 0),
        (["--command", "--yes", "--max-risk", "low", "touch x"], 126),
        (["--command", "--yes", "rm -r docs"], 126),
        (["--yes", "!exit 42"], 42),
        (["--command", "--yes", "--", "ls", "-l", "my file.txt"], 0),
        (["--nonsense"], 2),
        (["--max-risk", "critical", "ls"], 2),
        (["--shell", "csh", "ls"], 2),
        (["--model", "m", "ls"], 2),
        (["--force", "delete a.txt"], 2),
        ([" "], 2),
        (["word " * 1000], 2),
        (["--command", "echo $(" * 2000 + "ls" + ")" * 2000], 2),
        (["undo", "--yes"], 1),
        (["undo", "7"], 2),
        (["--version"], 0),
        (["--help"], 0),
    ],
)
def test_statuses_without_a_terminal(work, arguments, status):
    fill(work)
    before = picture(work)
    assert cli(*arguments, stdin="y\n").returncode == status
    assert picture(work) == before


def test_a_quoted_word_stays_one_name(work):
    fill(work)
    assert cli("--print", "delete", "my file.txt").stdout == "rm 'my file.txt'\n"


def test_bytes_and_input_pass_through():
    assert cli("--yes", "--command", r"printf 'caf\351\n'; cat", stdin="piped").stdout == "caf\udce9\npiped"
    assert cli("--yes", "--command", "seq 1 5000000").stdout.endswith("\n5000000\n")


def test_what_is_shown_is_escaped(work):
    name = "a\x1b[2J\u202eb\udce9\n"
    Path(name).touch()
    shown = cli("--dry-run", "--command", "rm a*; echo '\x1b]0;x\x07\r'").stdout
    assert r"a\x1b[2J\u202eb\xe9\n" in shown
    assert r"echo '\x1b]0;x\x07\r'" in shown
    assert shown.replace("\n", "").isprintable()
    assert cli_json("--dry-run", "--command", "rm a*")["changes"][0]["path"] == name


def test_a_name_that_is_not_utf_8_takes_the_whole_road(work):
    Path("caf\udce9.txt").write_text("x")
    assert cli("--yes", "delete caf\udce9.txt").returncode == 0
    assert os.listdir() == []
    assert r"caf\xe9.txt" in cli("--history").stdout
    cli("undo", "--yes")
    assert os.listdir() == ["caf\udce9.txt"]


def test_a_batch_is_one_session_and_exits_with_its_first_failure(work):
    lines = "\ufeff!mkdir w && cd w && export N=3\r\n\r\n!exit 4\r\nfrobnicate\r\n"
    lines += "!cat; echo $N > n\r\n!touch x\r\nundo"
    done = cli("--batch", "--json", *APPROVING, stdin=lines)
    assert [json.loads(line)["exit_code"] for line in done.stdout.splitlines()] == [0, 4, None, 0, 0, None]
    assert (done.returncode, os.listdir("w"), Path("w/n").read_text()) == (4, ["n"], "3\n")


def test_a_printing_batch_answers_every_line():
    done = cli("--batch", "--print", "--json", stdin=f"frobnicate\n{'x' * 3_000_000}\nshow all files\n")
    commands = [json.loads(line)["command"] for line in done.stdout.splitlines()]
    assert (done.returncode, [bool(command) for command in commands]) == (0, [False, False, True])


def test_a_batch_of_shell_text_takes_no_word_for_a_builtin():
    assert (
        cli("--batch", "--print", "--command", stdin="history\nexit\nhelp\n").stdout
        == "history\nexit\nhelp\n"
    )


def test_a_batch_under_an_ascii_locale():
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert cli("--batch", "--print", stdin="!cat é\n", env=env).stdout == "cat é\n"


def test_a_utf_16_batch_is_named():
    assert "UTF-16" in cli("--batch", stdin="show all files\n".encode("utf-16")).stderr


def test_end_of_input_leaves():
    assert cli().returncode == 0


def test_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PROGRAM, "--print", "show all files"], stdout=writing, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (141, 1)


def test_a_home_that_cannot_be_written(work):
    shell("touch a ../file")
    done = cli("--yes", "delete a", env={"AI_CLI_HOME": str(work.parent / "file/home")})
    assert "undo: none - the backup directory" in done.stderr
    assert "history is not kept" in done.stderr


def test_a_working_folder_that_is_gone(work):
    done = subprocess.run(
        ["bash", "-c", 'rmdir "$PWD"; "$@"', "", *PROGRAM, "ls"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.endswith("the working folder is gone; cd to one that exists\n")


def test_a_broken_pattern_file(home):
    (home / "ai-cli/patterns").mkdir(parents=True)
    (home / "ai-cli/patterns/mine.toml").write_text("[[pattern]\n")
    done = cli("--print", "show all files")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "mine.toml" in done.stderr


def test_saving_the_last_command_under_a_phrase():
    cli("--yes", "!echo one two")
    assert cli("patterns", "save", "count aloud").returncode == 0
    assert cli("--print", "count aloud").stdout == "echo one two\n"
    assert cli("patterns", "check").returncode == 0


def test_no_undo_saves_nothing(work, home):
    shell("touch a")
    assert cli_json("--yes", "--no-undo", "delete a")["undo"] == "none"
    assert (os.listdir(), list(home.rglob("journal"))) == ([], [])


def test_undo_on_the_command_line(work):
    fill(work)
    before = picture(work)
    cli("--yes", "!sed -i s/two/2/ a.txt")
    cli("--yes", "delete notes.txt")
    assert cli("undo").returncode == 126
    assert [entry["number"] for entry in cli_json("undo", "list")["entries"]] == [1, 2]
    assert "-two\n      +2\n" in cli("undo", "diff", "2").stdout
    assert cli("undo", "--yes", cwd=work.parent).returncode == 1
    assert (cli("undo", "--dry-run").returncode, Path("notes.txt").exists()) == (0, False)

    shell("echo mine >> a.txt")
    refused = cli("undo", "2")
    assert (refused.returncode, "a.txt: changed since" in refused.stderr) == (1, True)
    assert cli("undo", "last", "2", "--force").returncode == 0
    assert picture(work) == before


def test_undo_with_more_words_is_a_request():
    assert cli("--print", "undo", "my", "last", "git", "commit").stdout.startswith("git reset")


def test_explain_runs_nothing(work):
    fill(work)
    shown = cli("explain", "ls -l && rm -r src").stdout
    assert all(part in shown for part in ("-l ", "-r ", "src/main.py", "risk: high", "undo: full"))
    assert cli_json("explain", "rm -r src")["parts"][0]["text"].startswith("rm")
    assert Path("src").exists()


def test_explain_needs_no_slash_in_a_session():
    said = cli("--batch", "--json", stdin="explain ls -l *.txt\nExplain 'ls -l'\nexplain that\n").stdout
    found = [json.loads(line) for line in said.splitlines()]
    assert [each["command"] for each in found] == ["ls -l *.txt", "ls -l", None]


def test_closed_streams_are_as_the_null_device():
    command = [*PROGRAM, "--yes", "--command", "echo said && echo kept > a && exit 3"]
    done = subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *command], check=False)
    assert (done.returncode, Path("a").read_text()) == (3, "kept\n")


def test_a_model_adds_to_the_explanation_of_an_unknown_program():
    with ModelServer(answer("", "It frobs.")) as server:
        shown = cli("explain", "frob --token hush", env=server.settings("ollama")).stdout
        assert "hush" not in server.requests[0].text
    assert "ollama says of frob (unchecked): It frobs." in shown
    assert [row["replies"] for row in cli_json("/usage")["usage"]["lately"]] == [1]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_model_is_asked_only_after_the_mapper_and_only_in_its_mode(backend):
    with ModelServer(answer("touch made")) as server:
        env = server.settings(backend)
        assert cli_json("--print", "show all files", env=env)["source"] == "pattern"
        assert cli("--mode", "fallback", "frobnicate", env=env).returncode == 125
        assert server.connections == 0
        assert cli_json("--yes", "frobnicate", env=env, stdin="some context")["source"] == backend
        assert "some context" in server.requests[0].text
    assert os.listdir() == ["made"]


def test_a_failed_back_end_is_named_in_one_line():
    done = cli("frobnicate", env=stopped_server().settings("ollama"))
    assert (done.returncode, sum("ollama" in line for line in done.stderr.splitlines())) == (125, 1)


def test_the_python_api(work):
    fill(work)
    assert ai_cli.translate("delete d.md", cwd="docs").command == "rm d.md"
    assert isinstance(ai_cli.translate("frobnicate"), ai_cli.NoAnswer)
    judgement = ai_cli.assess("rm -r docs")
    assert (judgement.risk, judgement.undo, len(judgement.changes)) == (
        ai_cli.Risk.HIGH,
        ai_cli.Coverage.FULL,
        2,
    )


def test_the_installed_program_is_the_same():
    program = Path(sys.executable).with_name("ai-cli")
    assert subprocess.check_output([program, "--version"], text=True) == f"ai-cli {ai_cli.__version__}\n"
