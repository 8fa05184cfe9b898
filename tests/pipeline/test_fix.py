"""`ai-cli fix`, and the error text that it works from."""

import json
import subprocess
from pathlib import Path

import pytest
from driving import APPROVING, PROGRAM, cli, cli_json, wait_until
from fixing import make

from ai_cli.run.posix.relay import HEAD, TAIL
from ai_cli.storage import failures
from ai_cli.storage.failures import Failure
from ai_cli.ui.arguments import as_subcommand


def run(command, **options):
    return cli(*APPROVING, "--command", command, **options)


def test_print():
    done = cli("--print", "fix", "gti status")
    assert (done.stdout, done.stderr, done.returncode) == ("git status\n", "", 0)


@pytest.mark.parametrize(
    "words", [["the", "permissions", "of", "x"], ["the permissions of x"], ["permissions"]]
)
def test_a_request_that_begins_with_fix_is_a_request(words):
    assert as_subcommand(["fix", *words]) is None


def test_a_fix_takes_the_gate_and_can_be_undone():
    make("src/a.py", "src/b.py")
    assert cli("--yes", "fix", "rm src").returncode == 126
    assert cli_json("--dry-run", "fix", "rm src")["risk"] == "high"
    assert cli(*APPROVING, "fix", "rm src").returncode == 0
    assert not Path("src").exists()
    cli("undo", "--yes")
    assert Path("src/a.py").exists()


def test_the_last_failure_is_this_folders_and_is_not_run_again(home):
    run("echo >> runs; mkdir a/b")
    assert cli("--print", "fix").stdout == "echo >> runs; mkdir -p a/b\n"
    assert Path("runs").read_text() == "\n"
    assert cli("--print", "fix", cwd=home).returncode == 125
    run("true")
    assert "no failed command is known" in cli("fix").stderr


def test_with_no_offline_fix_a_model_is_wanted():
    done = cli("--print", "fix", "false")
    assert (done.returncode, done.stdout) == (125, "")
    assert "needs a model" in done.stderr


def test_error_text_passes_whole_and_is_kept_bounded_masked_and_private(work, home):
    done = run(
        "printf 'caf\\351 %s\\n' $API_TOKEN >&2; seq 100000 >&2; exit 3", env={"API_TOKEN": "hunter2hunter2"}
    )
    assert done.stderr.endswith("caf\udce9 hunter2hunter2\n" + "".join(f"{n + 1}\n" for n in range(100000)))
    kept = failures.kept(str(work))
    assert (kept.status, len(kept.error_text) < HEAD + TAIL + 20) == (3, True)
    assert kept.error_text.startswith("caf\ufffd __MASKED__\n1\n")
    assert kept.error_text.endswith("\n100000")
    assert (home / "ai-cli/failure.json").stat().st_mode & 0o077 == 0
    cli("--clear-history")
    assert failures.kept(str(work)) is None


def test_nothing_is_kept_without_a_history(work):
    run("false", env={"HISTORY_SIZE": "0"})
    assert failures.kept(str(work)) is None


@pytest.mark.parametrize("flags", [[], ["--no-undo"]])
def test_a_background_job_holds_nothing_up_and_is_still_heard(work, flags):
    job = "(until [ -e go ]; do sleep 0.02; done; echo late >&2) > /dev/null & echo early >&2; touch x; false"
    with open("../errors", "w") as errors:
        argv = [*PROGRAM, *APPROVING, *flags, "--command", job]
        assert subprocess.run(argv, stderr=errors, stdout=subprocess.DEVNULL, timeout=30).returncode == 1
    assert failures.kept(str(work)).error_text == "early"
    make("go")
    wait_until(lambda: "late" in Path("../errors").read_text())


def test_the_stored_format(home):
    (path := home / "ai-cli/failure.json").parent.mkdir()
    sample = {"version": 1, "command": "gti", "status": 127, "error_text": "no", "folder": "/a"}
    path.write_text(json.dumps(sample))
    assert failures.kept("/a") == Failure("gti", 127, "no", "/a")
    for unreadable in (json.dumps(sample | {"version": 2}), "[]", "{"):
        path.write_text(unreadable)
        assert failures.kept("/a") is None
