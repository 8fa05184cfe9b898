"""Names in another letter case or Unicode form, where the disk takes them for the same."""

import sys
from pathlib import Path

import pytest
from driving import Journalled
from scratch import picture
from stand_ins import fold_names

from ai_cli import translate
from ai_cli.agent.workspace import ToolError, Workspace
from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify
from ai_cli.safety.risk.policy import Policy, decide

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.fixture
def folding(work, monkeypatch):
    for name in ("readme.md", "Photo.JPG", "docs/Guide.md", "new/GUIDE.md", ".git/HEAD", DECOMPOSED):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)
    fold_names(monkeypatch, work)


def verdict(command):
    return classify(analyse(command, Place.here()), Coverage.FULL, Place.here())


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("rm -rf /users", Risk.CRITICAL),
        ("rm -rf /USERS/someone", Risk.CRITICAL),
        ("sudo rm -rf /system", Risk.CRITICAL),
        ("chmod -R 777 /library", Risk.CRITICAL),
        ("mv /Private/Etc/Passwd x", Risk.CRITICAL),
        ("rm -rf /System/Volumes/Data/Users", Risk.CRITICAL),
        ("rm -rf {HOME}", Risk.CRITICAL),
        ("echo x >> ~/.ZSHRC", Risk.HIGH),
        ("touch ~/library/launchagents/a.plist", Risk.HIGH),
        ("touch .GIT/config", Risk.HIGH),
        ("touch ~/AI-CLI/policy.toml", Risk.HIGH),
        ("cat ~/.SSH/ID_RSA", Risk.MEDIUM),
    ],
)
def test_a_mac_weighs_a_place_in_any_case(monkeypatch, home, command, risk):
    command = command.format(HOME=str(home).upper())
    assert verdict(command).risk < risk
    monkeypatch.setattr(sys, "platform", "darwin")
    assert verdict(command).risk is risk


def test_a_mac_takes_no_folder_of_a_project_for_the_systems(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert verdict("touch Users/Library/System.txt").risk is Risk.MEDIUM


@pytest.mark.parametrize("command", ["Frob destroy", "/opt/FROB Destroy now", "cat SECRETS.txt"])
def test_a_mac_denies_in_any_case_and_allows_only_as_written(monkeypatch, command):
    def action(policy):
        return decide(analyse(command, Place.here()), verdict(command), policy, strict=False).action

    rules = ("frob destroy", "cat secrets.txt")
    assert action(Policy(deny=rules)) == "default"
    monkeypatch.setattr(sys, "platform", "darwin")
    assert (action(Policy(deny=rules)), action(Policy(allow=rules))) == ("deny", "default")


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("rm README.MD", {"readme.md": "deleted"}),
        ("rm -r DOCS", {"docs/Guide.md": "deleted"}),
        (f"rm {COMPOSED.upper()}", {DECOMPOSED: "deleted"}),
        ("echo x > Docs/guide.md", {"docs/Guide.md": "modified"}),
        ("cp -r new/. docs", {"docs/Guide.md": "modified"}),
        ("rsync -a new/ docs", {"docs/Guide.md": "modified"}),
        ("touch Made; rm made", {}),
        ("mv docs d; rm D/guide.md", {"docs/Guide.md": "deleted", "d": "created"}),
        ("mv readme.md README.md", {"readme.md": "deleted", "README.md": "created"}),
        ("mv docs Docs", {"docs/Guide.md": "deleted", "Docs/Guide.md": "created"}),
        ("mv -n readme.md README.md", {}),
    ],
)
def test_changes_are_foreseen_under_the_stored_names(work, folding, command, changes):
    assert {str(Path(c.path).relative_to(work)): c.kind for c in verdict(command).impact} == changes


def test_a_disk_that_tells_case_apart_is_left_so(work):
    for name in ("a", "A", "b", COMPOSED, DECOMPOSED):
        Path(name).touch()
    targets = analyse(f"rm a A B {COMPOSED} {DECOMPOSED}; touch c C", Place.here()).targets
    assert [Path(target.path).name for target in targets] == ["a", "A", "B", COMPOSED, DECOMPOSED, "c", "C"]


def test_any_such_disk_has_its_history_weighed(folding):
    assert verdict("rm .GIT/head").risk is Risk.HIGH


def test_a_new_spelling_overwrites_nothing_and_is_not_skipped(folding):
    assert verdict("mv readme.md README.md").reasons == ("moves 1 file: readme.md",)
    assert translate("rename readme.md to README.md").command == "mv -f readme.md README.md"


def test_the_agent_reaches_no_hidden_file_by_another_spelling(work, folding, tmp_path):
    Path(".env").write_text("OPENAI_API_KEY=x")
    workspace = Workspace(str(work), Place.here()).open_for_task(str(tmp_path), Place.here())
    with pytest.raises(ToolError, match="holds keys"):
        workspace.resolve(".ENV")


@pytest.mark.parametrize("unforeseen", ["", '; sh -c "$(echo :)"'])
@pytest.mark.parametrize(
    "command",
    [
        "mv readme.md README.md",
        "mv docs Docs",
        f"mv {DECOMPOSED} {COMPOSED}",
        "rm readme.md; echo new > README.md",
        "rm readme.md; mv Photo.JPG README.md",
    ],
)
def test_a_new_spelling_is_undone_and_redone(work, folding, command, unforeseen):
    before, undo = picture(work), Journalled(watch=False)
    undo.run(command + unforeseen)
    after = picture(work)
    assert after.keys() != before.keys()
    undo.undo()
    assert picture(work) == before
    undo.redo()
    assert picture(work) == after
