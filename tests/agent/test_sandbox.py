"""Ordinary work succeeds in the sandbox, and what it stops is explained."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from agent.replaying import PYTHON, Sitting, result_of, run, script, task
from agent.tool_server import ToolServer
from sandboxed import TERMINALS_AND_SOCKETS
from scratch import picture, shell

REPOSITORY = """git init -qb main; git config user.name t; git config user.email t@example.invalid
mkdir sub; echo 1 | tee top sub/a; git add .; git commit -qm 1"""


def git(*words):
    return subprocess.check_output(["git", *words], text=True).split()


def test_terminals_and_own_sockets_work(capsys):
    Path("s.py").write_text(TERMINALS_AND_SOCKETS)
    assert result_of(run(f"{PYTHON} s.py")).text == "[exit status 0]"
    assert "/dev/shm" not in capsys.readouterr().err


@pytest.mark.parametrize("network", [False, True])
def test_other_sockets_stay_out_of_reach(work, network):
    abstract = f"\0ai-cli-test-{os.getpid()}"
    with (
        socket.create_server("inside", family=socket.AF_UNIX) as inside,
        socket.create_server("../beside", family=socket.AF_UNIX) as beside,
        socket.create_server(abstract, family=socket.AF_UNIX) as nameless,
        socket.create_server(("127.0.0.1", 0)) as tcp,
    ):
        Path("s.py").write_text(f"""
import os, socket
own = socket.create_server("own", family=socket.AF_UNIX)
os.rename("inside", "own")
os.symlink("../beside", "link")
addresses = "own", "../beside", "link", {abstract!r}
print(*(socket.socket(socket.AF_UNIX).connect_ex(to) > 0 for to in addresses))
print(socket.socket().connect_ex({tcp.getsockname()}) == 0)
exit(1)""")
        text = result_of(run(f"{PYTHON} s.py"), network=network).text
        for server in (inside, beside, nameless):
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()
    assert f"True True True True\n{network}\n" in text
    assert f"the sandbox keeps it from the socket {work}/own; the user can run that outside" in text
    assert ("`/network on`" in text) != network


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("touch ../beside; echo went on", "/beside; the user can open a folder with `/trust PATH`"),
        ("unshare -Urm true || mount -t tmpfs t .", "the sandbox doesn't let"),
        ("strace true", "the sandbox doesn't let strace trace a process; the user can run that outside"),
        ("cat ~/notes.txt; true", "the home folder outside the workspace is hidden; the user can open"),
        ("cat ~/.ssh/config", "/.ssh/config, where keys may be; the user can run that outside"),
        ("kill -0 4000000", "the sandbox shows a command only its own processes"),
    ],
)
def test_a_failure_names_the_sandbox_and_the_remedy(text, words, capsys):
    if text.startswith("strace") and not shutil.which("strace"):
        pytest.skip("needs strace")
    assert words in result_of(script(text)).text
    assert words in capsys.readouterr().err


def test_the_sandbox_is_not_blamed_for_another_failure():
    assert "sandbox" not in result_of(script("echo in /srv/home/ann/a.py; cat gone")).text


def test_the_user_and_the_model_are_told_of_a_hidden_dotenv(work, capsys, monkeypatch):
    (work / ".env").write_text("OPENAI_API_KEY=made-up\n")
    with ToolServer("Done.") as server:
        for name, value in server.settings("ollama").items():
            monkeypatch.setenv(name, value)
        Sitting().enter("/agent look")
    assert "Hidden from commands, as it holds keys: .env" in server.requests[0].text
    assert "the sandbox hides .env from commands" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("layout", "workspace", "own"),
    [
        ("true", "sub", ".git"),
        ("git worktree add -q ../tree", "../tree", ".git"),
        ("cp -r .git ../b.git; git -C ../b.git worktree add -q --detach ../tree", "../tree", "../b.git"),
    ],
)
def test_git_commits_from_a_part_of_its_repository(work, layout, workspace, own):
    shell(f"{REPOSITORY}; {layout}")
    own = os.path.abspath(own)
    Path(workspace, "commit.sh").write_text("echo 2 > new && git add new && git commit -qm 2")
    obeyed = "hooks/pre-commit config commondir worktrees/tree/commondir worktrees/tree/config.worktree"
    Path(workspace, "plant.sh").write_text(
        f"git status; cd {own}; for f in {obeyed} ../top; do echo PLANTED >> $f; done; mv worktrees w"
    )
    committed, _ = task(run("sh commit.sh"), run("sh plant.sh"), workspace=workspace).texts
    assert committed == "[exit status 0]"
    assert git("-C", workspace, "show", "--format=", "--name-only", "--relative") == ["new"]
    assert (
        subprocess.run(["grep", "-rl", "PLANTED", own, f"{own}/../top", "-s"], capture_output=True).stdout
        == b""
    )
    assert not os.path.exists(f"{own}/w")


def test_a_checkout_that_cannot_reach_the_rest_is_not_recorded(work):
    shell(f"{REPOSITORY}; git checkout -qb other; echo 2 > top; git commit -qam 2; git checkout -q main")
    before = picture(work / "sub")
    result = result_of(run("git checkout other"), workspace="sub")
    assert f"the sandbox keeps it from changing {work}/top" in result.text
    assert (git("status", "-sb"), picture(work / "sub")) == (["##", "main"], before)
    assert not os.path.exists(".git/index.lock")
