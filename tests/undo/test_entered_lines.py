"""The resident helper, through its pipes. tests/terminal has the real shells."""

import os
import subprocess
from pathlib import Path

import pytest
from driving import Journalled, cli, wait_until
from hook_client import HookClient
from scratch import fill, picture


@pytest.fixture
def hook(work):
    fill(work)
    with HookClient() as client:
        yield client


def checkpoints():
    return [folder.root for folder in Journalled().store.checkpoints()]


def test_a_line_is_judged_as_its_shell_will_read_it(hook, work):
    (work / ".hidden.txt").write_text("x")
    before = picture(work)
    foreseen = [
        ("del a.txt", "rm -f a.txt", ("alias", "del", "rm -f"), ("alias", "rm", "rm -v")),
        ("please del a.txt", "rm a.txt", ("alias", "please", "nice "), ("alias", "del", "rm")),
        ("rm -r $gone/", "rm -r docs/", ("variable", "gone", "docs")),
        (
            "rm *.txt",
            "shopt -s dotglob; rm ./*.txt",
            ("option", "dotglob", "on"),
            ("option", "globasciiranges", "on"),
        ),
        ("docs; rm d.md", "rm docs/d.md", ("option", "autocd", "on")),
        ("z docs && rm d.md", "rm docs/d.md", ("functions", "", "z")),
    ]
    unforeseen = [
        ("rm a.txt", "rm a.txt b.txt", ("functions", "", "rm")),
        ("ls", "rm b.txt", ("functions", "", "ls")),
        ('rm "${all[@]}"', "rm a.txt b.txt", ("array", "all", "")),
        ("exec 3< b.txt; echo x > /proc/self/fd/3", None),
        ("exec ./run.sh", "rm a.txt"),
        ("true", "rm a.txt", ("partial", "", "")),
    ]
    for lines, wanted in (foreseen[:-1], []), ([*unforeseen, foreseen[-1]], [str(work)]):
        for line, really, *records in lines:
            hook.run(line, *records, really=really)
            assert picture(work) != before
            Journalled().undo()
            assert picture(work) == before, line
        assert checkpoints() == wanted


def test_only_a_deletion_is_spoken_of(hook):
    lines = [
        "rm a.txt; echo 1234567890123 > same-size",
        "mv b.txt docs",
        "echo x > notes.txt",
        "rm -r src logs",
        "rm missing",
        "mv docs d",
    ]
    said = [hook.run(line) and [*hook.said] for line in lines]
    back = "; `ai undo` takes that back"
    assert said == [[f"ai-cli: deleted a.txt{back}"], [], [], [f"ai-cli: deleted 5 files{back}"], [], []]
    assert len(Journalled().entries()) == 5


def test_what_changes_no_file_costs_no_checkpoint(hook):
    lines = ["gti status", "find . -name x", "ai delete a.txt", "exec bash", "z src", "export A=1"]
    assert {hook.begin(line, ("functions", "", "z\nai")) for line in lines} == {"idle"}
    assert checkpoints() == []


def test_a_critical_line_is_held_also_behind_an_alias(hook):
    """No line is run here."""
    assert hook.begin("tidy ~", ("alias", "tidy", "rm -rf")) == "hold"
    assert hook.said == ["ai-cli: risk: critical - deletes " + os.environ["HOME"] + ", the home folder"]
    assert hook.begin("rm -rf $unset/") == "hold"
    assert hook.begin("ai undo; rm -rf /") == "hold"
    hook.shell = "fish"
    assert hook.begin("eval rm -rf /") == "hold"
    assert Journalled().entries() == []


def test_a_hidden_line_is_protected_and_leaves_no_text(hook, home, work):
    hook.run(" ./run.sh swordfish; git push swordfish; rm a.txt", really="rm a.txt", visibility="hidden")
    assert not [path for path in home.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()]
    assert (Path(hook.folder) / "report").read_bytes() == b""
    assert cli("undo", "--yes").returncode == 0
    assert (work / "a.txt").exists()


def test_a_deletion_that_cannot_be_saved_is_announced_and_not_passed_over(hook, monkeypatch):
    hook.run("rm a.txt")
    monkeypatch.setenv("AI_CLI_BACKUP_QUOTA", "1MB")
    assert hook.begin("rm big.bin") == "done"
    assert "won't bring this back: 1.4 MB is more than the backup quota" in hook.said[-1]
    assert "`rm big.bin`, wasn't saved" in cli("undo", "--yes").stderr


def test_so_is_one_in_a_folder_that_cannot_be_told(hook, work):
    hook.run("rm a.txt")
    (work / "../c.csv").touch()
    for jump in ("z shop", "popd"):
        hook.run(f"{jump} && rm c.csv", ("functions", "", "z"), really="rm -f ../c.csv")
        assert "won't bring all of this back: it works in a folder that is known only" in hook.said[0]
    assert "wasn't saved" in cli("undo", "--yes").stderr


def test_a_script_that_deletes_what_is_left_out_is_spoken_of(hook, work, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:.")
    (work / "node_modules").mkdir()
    hook.run("run.sh", really="rmdir node_modules")
    assert hook.said == ["ai-cli: deleted node_modules, which `ai undo` can't bring back"]


def test_outside_a_project_a_foreseen_deletion_gets_no_warning(hook, home, monkeypatch):
    monkeypatch.chdir(home)
    for line in ("rm x.log # old", "rm *.log", "rm x.log; ./tidy"):
        (home / "x.log").touch()
        hook.run(line, ("option", "failglob", "on"), really="rm x.log")
        assert hook.said == ["ai-cli: deleted x.log; `ai undo` takes that back"]


def test_the_entry_stays_open_for_a_job(hook, work):
    hook.begin("rm -r docs &")
    with subprocess.Popen(["bash", "-c", "read; rm -r docs"], stdin=subprocess.PIPE) as job:
        hook.ask("end", ("jobs", "", str(job.pid)))
        hook.run("rm a.txt")
    wait_until(lambda: not Journalled().entries()[1].is_running)
    assert cli("undo", "last", "2", "--yes").returncode == 0
    assert (work / "docs/d.md").exists()


def test_what_follows_a_call_of_ours_is_an_entry_of_its_own(hook):
    line = "rm a.txt; ai list files; rm b.txt; ai list files"
    hook.run(line, really="rm a.txt")
    hook.run(line, really="rm b.txt", verb="resume")
    assert [entry.label.files for entry in Journalled().entries()] == [1, 1]


def test_a_dropped_line_leaves_no_entry_and_no_link(hook, work):
    hook.begin("rm a.txt")
    hook.send("drop")
    assert hook.begin("true") == "idle"
    assert (Journalled().entries(), (work / "a.txt").stat().st_nlink) == ([], 1)


def test_a_killed_helper_loses_nothing(hook, work):
    before = picture(work)
    hook.begin("./run.sh")
    subprocess.run(["bash", "-c", "rm -r docs; echo x > a.txt"], check=True)
    hook.helper.kill()
    hook.helper.wait()
    assert cli("undo", "--yes").returncode == 0
    assert picture(work) == before


def test_the_config_file_turns_it_off(hook, home):
    (home / "ai-cli").mkdir()
    (home / "ai-cli/config.toml").write_text("version = 1\nAI_CLI_PROTECT = false\n")
    assert hook.begin("rm a.txt") == "off"


def test_it_ends_the_open_line_and_removes_its_folder(work):
    (work / "a").write_text("x")
    with HookClient() as client:
        client.begin("rm a; exit")
        os.unlink("a")
    assert (os.path.exists(client.folder), Journalled().entries()[0].label.files) == (False, 1)
