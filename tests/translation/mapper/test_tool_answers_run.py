"""Model-written requests about git, cron and dates, whose answers are really run in a scratch folder."""

import os
import subprocess
import sys

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

# Keeps the table in a file, so that the real one is never touched.
FAKE_CRONTAB = 'crontab() { [ "$1" = -l ] || cat > table; }; '
GIT = "git -c user.name=T -c user.email=t@example.com"


def shell(script, folder):
    names = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.check_output(["bash", "-c", script], cwd=folder, env=names, text=True)


def answer(request):
    proposal = translate(request, Place.here())
    assert isinstance(proposal, Proposal), proposal
    return proposal


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        ("hard reset to the previous commit", "first\n"),
        ("restore a.txt from the previous commit", "first\n"),
        ("revert a.txt to the previous commit", "first\n"),
        ("restore a.txt from the last commit", "second\n"),
    ],
)
def test_the_previous_commit_is_the_one_before_the_last(work, request_, text):
    commits = f"for n in first second; do echo $n > a.txt; git add a.txt; {GIT} commit -qm $n; done"
    shell(f"git init -q; {commits}; echo edited > a.txt", work)
    shell(answer(request_).command, work)
    assert (work / "a.txt").read_text() == text


def test_a_push_to_one_site_never_goes_to_another(work):
    shell("git init -q; git remote add origin git@github.com:a/b.git", work)
    assert answer("push my branch to github").command == "git push"
    assert isinstance(translate("push my branch to gitlab", Place.here()), NoAnswer)


@pytest.mark.parametrize(
    "request_", ["run job.py every hour", "run job.sh every hour", 'run "cat out.txt" every hour']
)
def test_a_cron_job_works_from_another_folder(work, tmp_path_factory, request_):
    for name, text in {"job.py": "print('ran')", "job.sh": "echo ran", "out.txt": "ran"}.items():
        (work / name).write_text(text + "\n")
    shell(FAKE_CRONTAB + answer(request_).command, work)
    job = (work / "table").read_text().removeprefix("0 * * * * ")
    assert shell(job, tmp_path_factory.mktemp("elsewhere")) == "ran\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU date")
@pytest.mark.parametrize(
    ("request_", "day"),
    [
        ("what is 1 month before 2024-03-31", "2024-02-29"),
        ("what is 1 month after 2023-01-31", "2023-02-28"),
        ("what is 2 months after 2024-01-31", "2024-03-31"),
        ("what is 1 year after 2024-02-29", "2025-02-28"),
        ("what is 1 month after 2024-01-02", "2024-02-02"),
    ],
)
def test_a_step_of_months_stops_at_the_end_of_a_short_one(work, request_, day):
    assert shell(answer(request_).command, work) == day + "\n"
