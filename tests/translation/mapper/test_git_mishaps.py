"""Model-written requests about a repository's past, whose answers are run in a scratch repository."""

import os
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

START = """git init -q -b main; git config user.name Tess; git config user.email t@example.com
mkdir src; save a.txt base; save src/old.py MAX_SIZE
"""
HELPERS = """set -e; save() { echo "$2" > "$1"; git add "$1"; git commit -qm "$2"; }
"""
CLASH = "git switch -qc topic; save a.txt mine; git switch -q main; save a.txt others; git switch -q topic\n"
APART = "git switch -qc topic; save b.txt mine; git switch -q main; save c.txt others; git switch -q topic\n"
REMOTE = "git init -q --bare .git/far; git remote add origin $PWD/.git/far; git push -qu origin main\n"


def shell(script, folder):
    names = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_EDITOR": "true"}
    return subprocess.check_output(["bash", "-c", HELPERS + script], cwd=folder, env=names, text=True)


def ask(request, folder):
    return translate(request, Place.here()._replace(cwd=str(folder)))


def run(request, folder):
    proposal = ask(request, folder)
    assert isinstance(proposal, Proposal), proposal
    return shell(proposal.command, folder)


def history(folder, branch="HEAD"):
    return shell(f"git log --format=%s {branch}", folder).split()


@pytest.mark.parametrize(
    "deletion",
    ["rm src/old.py", "git rm -q src/old.py", "git rm -q src/old.py; save a.txt gone; save a.txt later"],
)
def test_a_deleted_file_comes_back_from_wherever_git_has_it(work, deletion):
    shell(f"{START}{deletion}; mkdir -p src; echo edited > a.txt", work)
    run("bring back old.py", work / "src")
    assert (work / "src/old.py").read_text() == "MAX_SIZE\n"
    assert (work / "a.txt").read_text() == "edited\n"


@pytest.mark.parametrize(
    "request_", ["bring back a.txt", "bring back *.txt", "take theirs for a.txt", "undo the rebase"]
)
def test_edits_are_not_discarded_where_nothing_went_wrong(work, request_):
    shell(START + "echo edited > a.txt", work)
    assert isinstance(ask(request_, work), NoAnswer)


@pytest.mark.parametrize(
    ("step", "request_", "text"),
    [
        ("merge", "take theirs for a.txt", "others\n"),
        ("merge", "keep mine for all conflicts", "mine\n"),
        ("rebase", "keep my version of a.txt", "mine\n"),
    ],
)
def test_a_side_is_the_one_that_the_user_means(work, step, request_, text):
    shell(f"{START}{CLASH}git {step} main || true", work)
    run(request_, work)
    assert (work / "a.txt").read_text() == text


def test_theirs_is_a_question_in_a_rebase(work):
    shell(f"{START}{CLASH}git rebase main || true", work)
    commands = [option.command for option in ask("take theirs for a.txt", work).options]
    assert commands == ["git checkout --ours -- a.txt", "git checkout --theirs -- a.txt"]


@pytest.mark.parametrize("step", ["rebase", "merge"])
@pytest.mark.parametrize("branches", [CLASH, APART], ids=["unfinished", "finished"])
def test_backing_out_gives_the_branch_as_it_was(work, step, branches):
    shell(f"{START}{branches}git {step} main || true", work)
    run(f"i messed up the {step}, take me back", work / "src")
    assert history(work) == ["mine", "MAX_SIZE", "base"]
    assert shell("git status -sb", work) == "## topic\n"


@pytest.mark.parametrize("edit", ["", "echo edited > a.txt"])
def test_a_commit_moves_to_a_new_branch_and_uncommitted_work_stays(work, edit):
    shell(f"{START}save a.txt wrong; {edit}", work)
    run("move last commit to a new branch called spike", work)
    assert (history(work, "main")[0], history(work, "spike")[0]) == ("MAX_SIZE", "wrong")
    assert (work / "a.txt").read_text() == ("edited\n" if edit else "base\n")


def test_commits_move_to_a_branch_that_exists(work):
    shell(START + APART, work)
    run("move the last commit to main", work)
    assert (history(work, "main")[:2], history(work, "topic")[0]) == (["mine", "others"], "MAX_SIZE")


def test_a_push_is_undone_whole_and_no_history_is_rewritten(work):
    shell(f"{START}{REMOTE}save a.txt one; save b.txt two; git push -q", work)
    run("undo the last push", work)
    assert shell("git diff origin/main origin/main~4; git log -1 --format=%s origin/main~2", work) == "two\n"
    shell("save a.txt unpushed", work)
    assert isinstance(ask("undo the last push", work), NoAnswer)


def test_a_reset_to_the_remote_asks_about_uncommitted_work(work):
    shell(f"{START}{REMOTE}save a.txt local", work)
    run("reset to the remote", work)
    assert history(work)[0] == "MAX_SIZE"
    shell("echo edited > a.txt", work)
    assert len(ask("reset to the remote", work).options) == 2


@pytest.mark.parametrize(
    ("mishap", "request_"),
    [
        ("git commit -q --amend -m oops", "undo the amend"),
        ("git reset -q --hard HEAD~1", "undo the git reset"),
    ],
)
def test_a_step_is_undone_only_if_it_was_the_last(work, mishap, request_):
    shell(START, work)
    assert isinstance(ask(request_, work), NoAnswer)
    shell(mishap, work)
    run(request_, work)
    assert history(work) == ["MAX_SIZE", "base"]


def test_an_ignored_file_is_no_longer_tracked_and_stays(work):
    shell(START, work)
    run("ignore a.txt", work)
    assert shell("git check-ignore a.txt; cat a.txt", work) == "a.txt\nbase\n"


def test_the_history_says_what_changed_and_who_did_it(work):
    shell(f"{START}git tag v1.0; {APART}git rm -q src/old.py; git commit -qm tidy", work)
    assert run("when was MAX_SIZE added", work).endswith(" Tess MAX_SIZE\n")
    assert "tidy" in run("who deleted src/old.py", work)
    assert run("files changed vs main", work) == "b.txt\nsrc/old.py\n"
    assert run("changelog since the last tag", work).split()[1::2] == ["tidy", "mine"]
    assert "others" in run("what did i do today", work)
    assert run("what did i do yesterday", work) == ""
