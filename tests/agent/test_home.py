"""The home folder outside the workspace is hidden, and tool chains in it still work."""

import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from agent.replaying import PYTHON, Sitting, call, result_of, run, script, set_settings, task
from scratch import shell

from ai_cli.agent import workspace

PRIVATE = (
    "Documents/passwords.txt",
    "notes",
    "code/other/settings.py",
    ".local/share/mail/inbox",
    ".config/app/state",
    ".cache/browser/page",
    ".cargo/credentials.toml",
    ".m2/settings.xml",
    ".npm/_logs/last.log",
    ".nvm/.npmrc",
    "bin/.env",
    "opt/tool/login",
    "share/photo",
)


def put(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


@pytest.fixture
def project(home, monkeypatch):
    """A workspace in a home folder that is lived in."""
    for name in PRIVATE:
        put(home / name, "PLANTED\n")
    (folder := home / "code/project").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{home}/bin:{home}/opt/tool/bin:{home}:{os.environ['PATH']}")
    set_settings("max_failures = 99")
    return folder


@pytest.mark.parametrize("where", ["inside", "outside"])
def test_nothing_of_it_reaches_a_command_by_any_road(project, home, work, monkeypatch, where):
    monkeypatch.chdir(project if where == "inside" else work)
    Path("link").symlink_to(home / "Documents")
    Path("a.py").write_text(f"print(open('{home}/notes').read())")
    texts = task(
        script(
            f"cat link/* /proc/self/root{home}/notes /proc/[12]/root{home}/notes /proc/1/cwd/../../notes\n"
            f"cat $TMPDIR/../../../..{home}/notes; ln ~/notes twin; cat twin; grep -r . ~/; find ~/ -type f"
        ),
        call("run_python", path="a.py"),
        run("ls -R ~; find ~ -type f"),  # which has no right to write, and so other mounts
        call("read_file", path="link/passwords.txt"),
    ).texts
    assert not any("PLANTED" in text or "inbox" in text for text in texts)
    assert all("/trust PATH" in text for text in texts[1:])


def test_a_command_that_is_known_to_read_there_is_refused_with_the_remedy(project, home):
    Path("link").symlink_to(home / "notes")
    commands = "cat ~/Documents/*", "grep -r x ~", "cd ../other && cat *.py", "wc < link", "cp $HOME/notes ."
    for text in task(*map(run, commands), run("rm ~/Documents/*"), approves=None, replies=[]).texts:
        assert (text.startswith("Error: refused"), "/trust PATH" in text) == (True, True)
        assert "passwords" not in text


def test_trust_opens_one_folder_until_it_is_taken_back(project, home):
    turn = script("cat ~/Documents/passwords.txt ~/notes | grep -c PLANTED")
    sitting = Sitting(turn, run("cat ~/Documents/passwords.txt"), "Done.", turn, "Done.")
    sitting.enter("/trust ~/Documents", "/agent one", "/untrust ~/Documents", "/agent two")
    opened, read, closed = sitting.texts
    assert ("\n1\n" in opened, read, "\n0\n" in closed) == (True, "PLANTED\n[exit status 0]", True)
    set_settings('writable = ["~"]')
    assert result_of(turn).text == "2\n[exit status 0]"


def test_a_workspace_that_is_the_home_folder_sees_it(project, home):
    shell("cd; git init -q; git config user.name t; git config user.email t@example.invalid")
    turn = run("cat notes && git add notes && git commit -qm one")
    assert result_of(turn, workspace=str(home)).text == "PLANTED\n[exit status 0]"


def test_the_accounts_home_and_other_peoples_are_hidden_whatever_home_says(tmp_path, monkeypatch):
    put(tmp_path / "account/notes", "PLANTED")
    put(tmp_path / "users/other/notes", "PLANTED")
    monkeypatch.setattr(workspace, "_OTHER_HOMES", [str(tmp_path / "users")])
    monkeypatch.setattr(pwd, "getpwuid", lambda _: SimpleNamespace(pw_dir=str(tmp_path / "account")))
    assert result_of(script("cat ../account/notes ../users/other/notes")).text.count("No such file") == 2


def test_tool_chains_work_and_their_logins_stay_hidden(project, home, monkeypatch):
    for name in (
        "opt/tool/lib/a",
        ".cargo/registry/a",
        "moved/registry/a",
        ".nvm/a",
        "envs/t/lib/a",
        "jdk/a",
    ):
        put(home / name, "ok\n")
    put(home / "moved/credentials.toml", "PLANTED")
    for name in ("opt/tool/bin/tool", "envs/t/bin/linked"):
        put(home / name, '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/a"', 0o755)
    shell("ln -s envs/t ~/current; ln -s ../current/bin/linked ~/bin/linked; ln -s ../notes ~/bin/no-program")
    shell("ln -s code/project ~/short; mkdir ../node_modules; echo ok | tee ../node_modules/a a")
    monkeypatch.setenv("CARGO_HOME", str(home / "moved"))
    monkeypatch.setenv("JAVA_HOME", str(home / "jdk"))
    turn = script(
        "tool; linked; cat ~/{.cargo/registry,moved/registry,.nvm,jdk,short}/a ../node_modules/a\n"
        "grep -Rs PLANT[E]D ~; touch ~/.nvm/b ~/b 2>&1 | grep -c Read-only"
    )
    assert result_of(turn).text == "ok\n" * 8 + "2\n[exit status 0]"


def test_a_projects_python_runs_wherever_it_was_installed(project, home):
    base, version = Path(sys.base_prefix), f"python3.{sys.version_info.minor}"
    (home / "builds/py/bin").mkdir(parents=True)
    shutil.copy(os.path.realpath(sys.executable), home / "builds/py/bin/python3")
    (home / "builds/py/lib").symlink_to(base / "lib")
    assert (base / "lib" / version / "os.py").exists()
    shell("~/builds/py/bin/python3 -m venv --without-pip .venv")
    Path("a.py").write_text("import sys; print(sys.prefix, sys.base_prefix)")
    Path("test_a.py").write_text("def test_a(): pass")
    own, tested = task(call("run_python", path="a.py"), run(f"{PYTHON} -m pytest -qp no:cacheprovider")).texts
    assert (own, "1 passed" in tested) == (f"{project}/.venv {home}/builds/py\n[exit status 0]", True)


def test_links_in_the_project_open_nothing(project, home, monkeypatch):
    put(home / "code/other/bin/run", "PLANTED", 0o755)
    shell(
        "mkdir -p .venv/bin tools; ln -s ~/code/other/bin/run .venv/bin/python; ln -s ~/Documents .venv/lib"
    )
    shell("ln -s ~/code/other/bin/run tools/run; ln -s ~/Documents src; ln -s ~/Documents node_modules")
    shell('echo "home = $HOME/code/other/bin" > .venv/pyvenv.cfg; echo "gitdir: $HOME/code/other" > .git')
    monkeypatch.setenv("PATH", f"{project}/.venv/bin:{project}/tools:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", f"{project}/src")
    assert result_of(script("cd; grep -rs PLANT[E]D . | wc -l")).text == "0\n[exit status 0]"


def test_git_has_the_users_identity_ignores_and_hooks(project, home):
    put(
        home / "dotfiles/git",
        "[include]\npath = dotfiles/me\n[core]\nexcludesFile = ~/ignored\nhooksPath = ~/hooks",
    )
    put(home / "dotfiles/me", "[user]\nname = Me\nemail = me@example.invalid")
    put(home / "ignored", "*.log")
    put(home / "hooks/pre-commit", "#!/bin/sh\necho hooked", 0o755)
    shell("ln -s dotfiles/git ~/.gitconfig; git init -q; touch a b.log")
    text = result_of(run("git add . && git commit -qm one && git log --format=%an --name-only")).text
    assert text.split("\n") == ["hooked", "Me", "", "a", "[exit status 0]"]


def test_a_linked_work_tree_has_its_repository_and_a_subfolder_can_query_its_own(project, home, capsys):
    shell("git init -q; git -c user.name=t -c user.email=t@example.invalid commit -qm first --allow-empty")
    shell("git worktree add -q ../tree; mkdir sub; echo PLANTED > top; touch sub/a")
    assert "first" in result_of(run("git log; git status"), workspace="../tree").text
    mapped, read = task(call("repository_map"), run("cat ../top"), workspace="sub").texts
    assert (mapped.startswith("git: "), read.startswith("Error: refused")) == (True, True)
    assert f"the rest of the repository in {project}" in capsys.readouterr().err
    shell("echo tracked > other; git add other sub/a; echo changed > sub/a")
    queries = "git status -s .; git diff --name-only; git log | grep first; cat a"
    others = (
        "git diff --no-index ../top a",
        "git status; grep -r PLANT ..",
        "git log; sh -c 'cat $(ls ../t*)'",
    )
    queried, *hidden = task(run(queries), *map(run, others), workspace="sub").texts
    assert queried.split() == ["AM", "a", "sub/a", "first", "changed", "[exit", "status", "0]"]
    assert "PLANTED" not in "".join(hidden)


def test_a_subfolder_can_commit_and_sees_only_the_tracked_rest(project):
    shell("git init -q; git config user.name t; git config user.email t@example.invalid; mkdir sub lib")
    shell("echo 1 > lib/kept; git add lib; git commit -qm 1; echo PLANTED | tee top lib/own; touch sub/a")
    commands = "git add -A && git commit -qam 2", "git add -f ../top ../lib/own; git grep --cached PLANT"
    committed, hidden = task(*map(run, commands), workspace="sub").texts
    assert (committed, "PLANTED" in hidden) == ("[exit status 0]", False)
    assert subprocess.check_output(["git", "ls-files"], text=True).split() == ["lib/kept", "sub/a"]


@pytest.mark.usefixtures("no_sandbox")
def test_without_a_sandbox_it_is_always_asked_about(project):
    commands = (
        *("cat ~/notes", "ls ..", "cd && grep -r PLANTED", "git -C ~/code/other log", 'find "$HOME"'),
        *("grep -r PLANTED ~/..", "echo ~/*", "ls ~/.cargo"),
    )
    *asked, plain = task(*map(run, commands), run("ls . /usr")).results
    assert [each.text.startswith("Error: not run: it may read the home") for each in asked] == [True] * 8
    assert not plain.failed
    assert result_of(run("cat ~/notes"), replies=["y"]).text == "PLANTED\n[exit status 0]"
