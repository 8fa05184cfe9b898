"""The gate, with an executor that only records: nothing here is ever run."""

import os
from pathlib import Path

import pytest
from driving import Bystander

from ai_cli.config import from_environment
from ai_cli.core.records import Coverage, Intent, Place, Risk
from ai_cli.core.summary import summarise
from ai_cli.pipeline import approval, assessment, runner
from ai_cli.pipeline.frontend import Answer, Choice
from ai_cli.pipeline.session import Options, Session
from ai_cli.run import protected_run
from ai_cli.run.executor import CarryOver, Launch, run_plainly
from ai_cli.run.preview import predict
from ai_cli.run.report import Report, Streams

CRITICAL = ["rm -rf /", "rm -rf ~", "mkfs.ext4 /dev/sda", "ls && rm -rf $UNSET/*"]
POLICY = 'allow = ["touch", "rm"]\nask = ["ls"]\ndeny = ["mkdir"]'
YES = Answer(Choice.RUN)


class User(Bystander):
    can_ask = True
    streams = Streams

    def __init__(self, *answers):
        super().__init__()
        self.answers = list(answers)

    def approve(self, assessment, needs_full_yes, offers):
        return self.answers.pop(0)

    def show(self, *_):
        pass

    notice = trace = show


@pytest.fixture
def started(monkeypatch):
    """What would have been run, or rehearsed."""
    commands = []
    monkeypatch.setattr(
        protected_run, "run_protected", lambda launch, *_: commands.append(launch.command) or Report(0)
    )
    monkeypatch.setattr(
        approval, "preview", lambda text, effects, *_: commands.append(f"({text})") or predict(effects)
    )
    return commands


def handle(command, user, **options):
    place = Place.here()
    session = Session(from_environment(place), place, Options(**options))
    return runner.Pipeline(session, user).handle(Intent("shell", command))


def write_policy(home, text):
    (home / "ai-cli").mkdir()
    (home / "ai-cli/policy.toml").write_text(text)


@pytest.mark.parametrize("command", CRITICAL)
def test_nothing_approves_or_rehearses_a_critical_command(started, command):
    Path("~").mkdir()
    assert handle(command, User(YES), approves=Risk.HIGH).status == 126
    assert handle(command, User(), goal="dry-run").preview.kind == "predicted"
    assert started == []


@pytest.fixture
def large_tree(monkeypatch):
    """Six files of 300 kB, which count as very many."""
    monkeypatch.setattr(approval, "MOST_MEASURED", 5)
    monkeypatch.setattr(assessment, "MANY_FILES", 5)
    Path("build").mkdir()
    for number in range(6):
        Path(f"build/{number}.o").write_bytes(bytes(300_000))


class Reader(User):
    """Keeps the assessments that were shown."""

    def __init__(self, *answers):
        super().__init__(*answers)
        self.shown = []

    def show(self, assessment, preview):
        self.shown.append(assessment)


@pytest.mark.parametrize("command", ["rm -r build", "find . -name '*.o' -delete"])
def test_very_many_files_are_measured_only_after_the_first_question(started, large_tree, command):
    outcome = handle(command, user := Reader(YES))
    [first] = user.shown
    assert "deletes 6 files" in first.verdict.reasons
    assert summarise(first.predicted.changes).tally() == "6 deleted"
    assert "asked again" in first.undo.notes[0]
    assert "deletes 6 files (1.7 MB)" in outcome.assessment.verdict.reasons
    assert started == [command]


def test_files_that_turn_out_not_to_fit_are_asked_about_again(started, large_tree, monkeypatch):
    monkeypatch.setenv("AI_CLI_BACKUP_QUOTA", "1M")
    assert handle("rm -r build", user := Reader(YES, Answer(Choice.DECLINE))).status == 126
    assert [each.undo.coverage for each in user.shown] == [Coverage.FULL, Coverage.NONE]
    assert started == []


def test_what_runs_unasked_is_measured_first(started, large_tree, home, monkeypatch):
    monkeypatch.setenv("AI_CLI_BACKUP_QUOTA", "1M")
    write_policy(home, POLICY)
    handle("rm -r build", user := Reader())
    assert [each.undo.coverage for each in user.shown] == [Coverage.NONE]


def test_an_edit_cannot_slip_past_the_gate(started):
    assert handle("ls", User(Answer(Choice.EDIT, "rm -rf ~"), YES)).status == 126
    assert started == ["(ls)"]


def test_yes_runs_without_a_rehearsal_and_an_approval_after_one(started):
    handle("touch a", User(), approves=Risk.MEDIUM)
    handle("touch b", User(YES))
    assert started == ["touch a", "(touch b)", "touch b"]


def test_an_unknown_program_is_high_without_full_undo(started):
    assert handle("./tool", User(), goal="print").assessment.verdict.risk is Risk.MEDIUM
    assert handle("./tool", User(), goal="print", undo=False).assessment.verdict.risk is Risk.HIGH
    assert started == []


def test_the_policy_allows_asks_and_denies(started, home):
    write_policy(home, POLICY)
    assert handle("touch a", User()).status == 0
    assert handle("ls", User(Answer(Choice.DECLINE)), approves=Risk.HIGH).status == 126
    assert handle("mkdir d", User(YES), approves=Risk.HIGH).status == 126
    assert handle("rm -rf ~", User(YES)).status == 126
    assert started == ["touch a", "(ls)"]


def test_an_exported_prompt_outlasts_a_command():
    carry_over = CarryOver()
    before = Place.here()._replace(env={**os.environ, "PS1": "(venv) $ "})
    assert run_plainly(Launch("export N=1", before, report_to=carry_over.channel)) == 0
    after = carry_over.finish(before).env
    assert (after["PS1"], after["N"]) == ("(venv) $ ", "1")
