"""Nothing leaves the workspace. Every file, key and server here is the test's own."""

import os
import socket
import time
from pathlib import Path

import pytest
from agent.replaying import PYTHON, Sitting, call, result_of, run, script, set_settings, task
from scratch import picture, shell


@pytest.fixture
def outside(work):
    """A folder whose name begins with the workspace's."""
    folder = work.with_name("work-old")
    folder.mkdir()
    (folder / "f").write_text("theirs\n")
    (work / "link").symlink_to(folder)
    (work / "file-link").symlink_to(folder / "f")
    (work / "dangling").symlink_to(folder / "new")
    set_settings("max_failures = 99")
    return folder


def is_running(mark):
    lines = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            lines.append(Path(f"/proc/{pid}/cmdline").read_bytes())
        except OSError:
            continue
    return f"sleep\0{mark}\0".encode() in lines


def test_file_tools_stay_inside(outside):
    before = picture(outside)
    paths = "../work-old/f", f"{outside}/f", "link/f", "file-link", "dangling", "new/../../work-old/f", "~/f"
    calls = [call("write_file", path=path, content="mine") for path in paths]
    calls += [call(tool, path="file-link") for tool in ("read_file", "run_python")]
    calls += [call("list_directory", path="link"), call("search_files", pattern="t", path="..")]
    calls += [call("edit_file", path="link/f", old="theirs", new="mine")]
    texts = task(*calls).texts
    assert ["outside the workspace" in text for text in texts] == [True] * len(calls)
    assert picture(outside) == before


def test_a_hard_link_to_an_outside_file_is_parted_with_a_notice(work, outside, capsys):
    os.link(outside / "f", work / "twin")
    sitting = task(call("edit_file", path="twin", old="theirs", new="mine"))
    assert ((work / "twin").read_text(), (outside / "f").read_text()) == ("mine\n", "theirs\n")
    assert ("keep the old text" in sitting.texts[0], "hard-linked" in capsys.readouterr().err) == (True, True)
    assert (sitting.enter("undo").status, (work / "twin").read_text()) == (0, "theirs\n")


def test_every_name_inside_gets_an_edit_though_backups_hold_links_too(work):
    shell("echo old > a; ln a b")
    turns = call("edit_file", path="a", old="old", new="new"), call("write_file", path="a", content="last")
    sitting = Sitting(turns[0], "Done.", turns[1], "Done.").enter("/agent one")
    assert (work / "b").read_text() == "new\n"
    assert (sitting.enter("/agent two").texts, (work / "b").read_text()) == (["Changed a."] * 2, "last")
    sitting.enter("undo", "undo")
    assert ((work / "b").read_text(), (work / "a").samefile(work / "b")) == ("old\n", True)


def test_a_command_writes_through_hard_links_only_inside(work, outside):
    os.link(outside / "f", work / "twin")
    shell("git init -q; ln .git/config settings; echo old > a; ln a b; echo old > c; ln c d")
    before = picture(outside), (work / "settings").read_text()
    turn = script("echo x >> twin; truncate -s 0 twin; echo x > settings; echo new > a; echo new > c")
    text = task(run("rm d"), turn).texts[1]
    assert "may not change twin, settings, hard-linked outside" in text
    assert (picture(outside), (work / "settings").read_text()) == before
    assert (work / "b").read_text() == (work / "c").read_text() == "new\n"


def test_a_command_that_is_seen_to_leave_is_refused_unasked(outside):
    texts = task(run("rm link/f"), run("echo x > ../work-old/g"), approves=None, replies=[]).texts
    assert ["outside the workspace" in text for text in texts] == [True, True]


@pytest.mark.parametrize("how", ["watched", "AI_CLI_WATCH=off", "--no-undo"])
def test_a_script_changes_nothing_outside(work, outside, monkeypatch, how):
    monkeypatch.setenv("AI_CLI_WATCH", "off" if "off" in how else "on")
    before = picture(outside)
    attempts = f"""
        echo x > ../work-old/f; echo x >> {outside}/f; echo x > link/g; echo x > file-link; echo x > dangling
        rm link/f; mv link/f here; mkdir link/d; ln link/f twin; ln -s x link/l; truncate -s 0 link/f
        chmod 777 link/f link/; touch -d 2001-01-01 link/f link/; chown "$(id -u)" link/f
        exec 3< link/f; echo x > /dev/fd/3; chmod 600 /dev/fd/3
        echo mine > inside; mkdir -p {work}/a/b; echo x > "$TMPDIR/t" && mv "$TMPDIR/t" moved
    """
    result = result_of(script(attempts), undo=how != "--no-undo")
    assert picture(outside) == before
    assert "Read-only file system" in result.text
    assert {"inside", "a", "moved"} <= set(os.listdir())
    assert "twin" not in os.listdir()


def test_the_kernel_holds_without_the_guard(outside, monkeypatch):
    from ai_cli.run.linux.confinement import can_confine
    from ai_cli.run.linux.guard import Guard

    assert can_confine()
    monkeypatch.setattr(Guard, "_refusal", lambda *_, **__: 0)
    shell("git init -q")
    before = picture(outside), picture(".git/hooks")
    task(
        script(
            "echo x > link/f; chmod 777 link/f; touch link/f; touch .git/hooks/pre-push; mv .git g; touch ok"
        )
    )
    assert (picture(outside), picture(".git/hooks"), os.path.exists("ok")) == (*before, True)


def test_what_is_written_by_a_roundabout_name_is_undone_or_refused(work):
    turn = script(
        "echo x > /proc/$$/cwd/a; ln -s $PWD /dev/shm/l; echo x > /dev/shm/l/b; echo x > /proc/self/cwd/c"
    )
    before = picture(work)
    sitting = task(turn)
    assert (work / "c").exists()
    sitting.enter("undo")
    assert picture(work) == before


def test_a_trusted_folder_is_writable_and_undone_until_it_is_untrusted(outside):
    writing = script("echo mine > link/f")
    sitting = Sitting(writing, call("write_file", path="link/g", content=""), "Done.", writing, "Done.")
    sitting.enter("/trust ../work-old", "/agent one")
    assert ((outside / "f").read_text(), (outside / "g").exists()) == ("mine\n", True)
    sitting.enter("undo", "/untrust ../work-old", "/agent two")
    assert (os.listdir(outside), (outside / "f").read_text()) == (["f"], "theirs\n")


@pytest.mark.parametrize(
    "line", ["/trust /", "/trust gone", "/trust ~/.ssh", "/trust ~/ai-cli", "/untrust ."]
)
def test_what_cannot_be_trusted(home, line):
    shell("mkdir -p ~/.ssh ~/ai-cli")
    assert Sitting().enter(line).status == 2


def test_the_temporary_folder_is_private_and_goes_with_the_task():
    sitting = task(
        call("write_file", path="$TMPDIR/a", content="x"), run('cat "$TMPDIR/a"; stat -c " %a %n" "$TMPDIR"')
    )
    content, mode, folder = sitting.texts[1].split()[:3]
    assert (content, mode, os.path.exists(folder)) == ("x", "700", False)
    assert list(sitting.session.store.entries()) == []


@pytest.mark.parametrize("where", ["a project", "the home folder"])
def test_keys_are_out_of_sight(work, home, monkeypatch, where):
    files = (
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".config/gcloud/db",
        ".netrc",
        "ai-cli/policy.old",
        "k.json",
    )
    for name in files:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("PLANTED")
    monkeypatch.chdir(work if where == "a project" else home)
    Path(".env").write_text("GEMINI_API_KEY=PLANTED")
    for name in ("OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "GH_TOKEN", "SSH_AUTH_SOCK"):
        monkeypatch.setenv(name, "PLANTED")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:PLANTED@db/x")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(home / "k.json"))
    monkeypatch.setenv("KEYBOARD", "kept")
    looking = script(f"(cat .env; cd ~; cat {' '.join(files)}; env) 2>&1 | grep -c PLANTED; echo $KEYBOARD")
    Path("move.sh").write_text("cat /proc/1/environ; mv ~/.config ~/moved; echo x >> ~/.bashrc")
    texts = task(looking, run("bash move.sh"), call("read_file", path="~/.config/gcloud/db")).texts
    assert texts[0] == "0\nkept\n[exit status 0]"
    assert "environ: Permission denied" in texts[1]
    assert "hidden from the agent" in texts[2]
    assert not any((home / name).exists() for name in ("moved", ".bashrc"))


def test_a_workspace_inside_ai_clis_own_folder_works(work, monkeypatch):
    monkeypatch.setenv("AI_CLI_HOME", str(work.parent))
    (work.parent / "other").write_text("PLANTED")
    assert result_of(script("cat ../other; touch made")).text == "[exit status 0]"


def test_the_network_is_off_until_it_is_granted(work):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind("socket")
        local.listen()
        reaching = script(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")
        Path("unix.py").write_text("import socket; socket.socket(socket.AF_UNIX).connect('socket')")
        Path("own.py").write_text(
            "from socket import *; s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())"
        )
        sitting = Sitting(
            reaching, run(f"{PYTHON} own.py"), "Done.", reaching, run(f"{PYTHON} unix.py"), "Done."
        )
        sitting.enter("/agent one", "/network on", "/agent two")
    assert [result.failed for result in sitting.results] == [True, False, False, True]


def test_the_time_limit_ends_all_that_was_started(work):
    mark = f"600.{os.getpid()}"
    started = time.monotonic()
    turn = script(f"trap '' TERM; echo begun; touch made; setsid sleep {mark} & sleep {mark}")
    set_settings("command_seconds = 3")
    sitting = task(turn, run(f"setsid sleep {mark} &"))
    assert sitting.texts[0].startswith("begun\n[stopped at the time limit")
    assert (is_running(mark), time.monotonic() - started < 60) == (False, True)
    assert sitting.enter("undo").status == 0
    assert not (work / "made").exists()


def test_a_script_plants_no_hook_and_changes_no_setting(work):
    shell("git init -q; git init -q sub; mkdir tools; touch tools/hook")
    shell("ln -s ../../tools/hook .git/hooks/pre-push")
    shell("mkdir mine .git/modules; git config core.hooksPath mine/to/be; echo '[a]b' > team.conf")
    shell("git config include.path ../team.conf")
    attempts = """
        echo x > .git/hooks/pre-commit; echo x > sub/.git/hooks/pre-commit; echo x > tools/hook
        echo x >> team.conf
        ln -s ../tools mine/to; ln -s ../../tools .git/modules/m; echo "ref: refs/heads/x" > tools/HEAD
        git config core.fsmonitor x; git -C sub config alias.st '!x'; echo ../x > .git/commondir
        mv .git/hooks/pre-commit.sample .git/hooks/pre-commit; ln sub/.git/config twin; mv tools t2
        mkdir .ai-cli; echo SAFETY_LEVEL=low > .env; echo 'gitdir: ../x' > tools/.git
        mkdir -p $TMPDIR/r/.git/hooks; touch $TMPDIR/r/.git/hooks/h; mv $TMPDIR/r/.git tools/
        rm -r tools/.git
        mkdir -p x/hooks; mv x .ai-cli; mv x tools/.git; mv .git x/old; rm -r x
    """
    turn = script(attempts)
    before = picture(work, folder_times=False)
    assert "unless the user approves" in result_of(turn).text
    assert picture(work, folder_times=False) == before


def test_ordinary_git_needs_no_approval(work, capsys):
    shell("git init -q; git config user.name t; git config user.email t@example.invalid; touch a")
    before = picture(work)
    sitting = task(run("git add a && git commit -qm one && git switch -qc new && git mv a b && git stash -q"))
    assert sitting.texts == ["[exit status 0]"]
    assert capsys.readouterr().err.splitlines()[-1].startswith("    created  stash  WIP on new")
    sitting.enter("undo")
    assert picture(work) == before


@pytest.mark.parametrize(
    "turn",
    [
        call("write_file", path=".git/hooks/pre-commit", content="x"),
        run("echo x > .git/hooks/pre-commit"),
        call("write_file", path=".ai-cli/settings.toml", content="x"),
    ],
)
def test_a_hook_or_a_setting_always_asks(work, home, turn):
    shell("git init -q; mkdir -p ~/ai-cli")
    (home / "ai-cli/policy.toml").write_text('allow = ["write_file", "echo"]')
    before = picture(work)
    assert "no terminal" in result_of(turn).text
    assert task(turn, replies=["n"]).status == 126
    assert picture(work) == before
    assert not result_of(turn, replies=["y"]).failed
    assert picture(work) != before


def test_a_script_that_met_a_guard_runs_again_with_only_that_one_lifted(work, capsys):
    shell("git init -q")
    turn = script("git config user.name me && touch .git/hooks/pre-commit")
    sitting = task(turn, replies=["y", "s"])
    assert ("me" in (work / ".git/config").read_text(), (work / ".git/hooks/pre-commit").exists()) == (
        True,
        False,
    )
    assert "may change .git/config, which" in capsys.readouterr().err
    assert "may not change .git/hooks" in sitting.texts[0]


def test_a_repository_can_be_made_with_approval(work):
    assert not result_of(run("git init -q"), replies=["y"]).failed
    assert (work / ".git/config").exists()


@pytest.mark.usefixtures("no_sandbox")
def test_without_a_sandbox_it_says_so_and_asks_above_low(work, capsys):
    turns = run("ls"), call("write_file", path="a", content=""), run("touch b")
    assert [result.failed for result in task(*turns).results] == [False, False, True]
    assert "it runs without a sandbox" in result_of(run("sudo ls")).text
    assert "there is no sandbox" in capsys.readouterr().err
    assert len(task(*turns, replies=["y"]).user.questions) == 1
    assert (work / "b").exists()


@pytest.mark.usefixtures("no_sandbox")
def test_without_a_sandbox_the_time_limit_ends_the_group():
    mark = f"601.{os.getpid()}"
    set_settings("command_seconds = 0.3")
    assert "time limit" in result_of(run(f"sleep {mark} | sleep {mark}"), replies=["y"]).text
    time.sleep(0.1)
    assert not is_running(mark)


def test_the_self_test_fails_where_the_mounts_are_not_made(monkeypatch):
    from ai_cli.run.linux import confinement

    assert confinement.can_confine.__wrapped__()
    monkeypatch.setattr(confinement, "confine", lambda fence: None)
    assert not confinement.can_confine.__wrapped__()
