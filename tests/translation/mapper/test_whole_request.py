"""Model-written requests about git, processes and dates get a command that does all that was asked."""

import os
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

# Two commits, of which origin has the first; then a staged, an unstaged and an untracked change.
REPOSITORY = """
git init -q --bare ../origin; git init -q -b main; git remote add origin ../origin
git config user.name T; git config user.email t@example.com
for name in a.txt staged.txt edited.txt; do echo 1 > $name; done; echo '*.log' > .gitignore
git add .; git commit -qm first --author='O <o@example.com>'; git push -qu origin main
echo 2 > a.txt; git commit -qam second; git tag v1
echo 2 | tee staged.txt edited.txt x.log; git add staged.txt; mkdir new; touch new/x
"""
STATUS = "git status --short --ignored"
COMMITTED = "git show --format= --name-only"
PUSHED = "git -C ../origin for-each-ref --format='%(refname:short):%(subject)'"


def shell(script, folder):
    names = {"PATH": os.environ["PATH"], "HOME": str(folder.parent)}
    return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=names, text=True)


def answer(request):
    proposal = translate(request, Place.here())
    assert isinstance(proposal, Proposal), proposal
    return proposal


@pytest.mark.parametrize(
    ("request_", "check", "expected"),
    [
        ("undo the last commit and discard all changes", f"cat a.txt; {STATUS}", "1 ?? new/ !! x.log"),
        ("drop the last commit and discard its changes", "cat a.txt edited.txt", "1 2"),
        ("discard all changes, including untracked files", STATUS, "!! x.log"),
        ("remove all untracked files", STATUS, "M edited.txt M staged.txt !! x.log"),
        ("remove untracked and ignored files", STATUS, "M edited.txt M staged.txt"),
        ("stash everything", STATUS, "!! x.log"),
        ('commit my changes with message "x"', COMMITTED, "edited.txt staged.txt"),
        ('commit the staged changes with message "x"', COMMITTED, "staged.txt"),
        ('stage new and commit the changes with message "x"', COMMITTED, "new/x staged.txt"),
        ('delete a.txt and commit with message "tidy"', "git show --format= --name-status", "D a.txt"),
        ("add my changes to the last commit", COMMITTED, "a.txt edited.txt staged.txt"),
        ("create a branch named dev and push it to origin", PUSHED, "dev:second main:first"),
        ("start a branch dev, commit everything with message x and push", PUSHED, "dev:x main:first"),
        ("push my commits with their tags", PUSHED, "main:second v1:second"),
    ],
)
def test_a_git_answer_does_all_that_was_asked(work, request_, check, expected):
    shell(REPOSITORY, work)
    shell(answer(request_).command, work)
    assert shell(check, work).split() == expected.split()


def test_my_commits_are_not_other_peoples(work):
    shell(REPOSITORY, work)
    assert shell(answer("count my commits").command, work) == "1\n"
    assert "first" not in shell(answer("show my last 5 commits").command, work)
    assert shell(answer("show my first commit").command, work).endswith(" second\n")


def test_a_rebase_is_explained_by_the_branch_that_moves():
    assert answer("rebase fix onto main").explanation.startswith("Switches to fix")


@pytest.mark.parametrize("between", ["", ", show the date"])
@pytest.mark.parametrize(
    ("first", "last", "code"),
    [
        ("create a branch named dev", 'commit with message "x"', "not-switched"),
        ("delete the old-ui branch", "push", "deleted-here"),
        ("drop stash 0", "drop stash 1", "stashes-renumbered"),
        ("add dist to .gitignore", 'commit with message "x"', "files-changed"),
        ("tag this commit as v2.0", "push my commits", "tagged"),
        ("clone https://example.com/a.git", "switch to main", "not-entered"),
        ("create a venv", "install the requirements", "venv-inactive"),
    ],
)
def test_a_step_that_would_miss_its_aim_gets_a_question(place, first, between, last, code):
    assert translate(f"{first}{between} and {last}", place).code == code


def test_an_unquoted_message_may_include_what_reads_as_a_step(place):
    question = translate("commit with message tidy and delete a.txt", place)
    commands = [option.command for option in question.options]
    assert commands == ["git commit -m tidy && rm a.txt", "git commit -m 'tidy and delete a.txt'"]


@pytest.mark.parametrize(
    "template",
    [
        "kill {} node processes",
        "force kill all of {} python processes",
        "pause {} ffmpeg processes",
        "kill {} processes matching worker",
        "count {} node processes",
        "show {} oldest process",
        "show {} top 5 processes by memory",
        "list {} zombie processes",
        "list {} processes older than 1 hour",
        "show {} last 5 logins",
        "list {} open files",
    ],
)
def test_my_is_never_dropped_where_it_means_ownership(place, template):
    mine = translate(template.format("my"), place)
    assert isinstance(mine, NoAnswer) or mine.command != answer(template.format("the")).command


def test_my_processes_are_those_of_the_user():
    assert answer("kill my node processes").command == 'pkill -u "$(id -un)" -x node'


@pytest.mark.skipif(subprocess.run(["date", "--version"], capture_output=True).returncode, reason="GNU date")
@pytest.mark.parametrize(
    ("today", "request_", "expected"),
    [
        ("2027-03-31", "the date 1 month ago", "2027-02-28"),
        ("2027-03-02", "the date 1 month ago", "2027-02-02"),
        ("2027-08-31", "the date in 6 months", "2028-02-29"),
        ("2028-02-29", "the date a year ago", "2027-02-28"),
    ],
)
def test_a_month_is_a_calendar_month(work, today, request_, expected):
    clock = f'date() {{ [ "$1" = -d ] || set -- -d "" "$@"; command date -d "{today} $2" "${{@:3}}"; }}; '
    assert shell(clock + answer(f"{request_} as YYYY-MM-DD").command, work) == f"{expected}\n"


@pytest.mark.parametrize(
    "request_",
    [
        "download https://example.com/a.txt with curl",
        "copy me@web1:/tmp/a.txt here",
        "copy /etc/a.txt from the container web",
    ],
)
def test_a_fetched_file_does_not_overwrite_one_of_its_name(work, request_):
    assert answer(request_)
    (work / "a.txt").touch()
    assert translate(request_, Place.here()).code == "clash"
