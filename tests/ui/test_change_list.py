"""Changes are shown as the user thinks of them, whether they are predicted, rehearsed, made or undone."""

import io
import os
import sys

import pytest
from driving import Journalled, cli, cli_json
from scratch import shell

from ai_cli.core.records import Place
from ai_cli.core.summary import summarise
from ai_cli.run.preview import predict, preview
from ai_cli.safety.effects import analyse
from ai_cli.ui import undo_view
from ai_cli.ui.change_list import show_changes
from ai_cli.ui.screen import Screen
from ai_cli.undo.restore import changes_of
from ai_cli.undo.restore_plan import ConflictError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux rehearses")


def shown(show, *arguments, **options):
    stream = io.StringIO()
    show(Screen(stream), *arguments, **options)
    return [" ".join(line.replace("->", "→").split()) for line in stream.getvalue().splitlines()]


def listed(changes, **options):
    return shown(show_changes, summarise(changes), os.getcwd(), 10, **options)


def rehearsed(command):
    found = preview(command, analyse(command, Place.here()), Place.here(), 30)
    assert found.kind == "rehearsed"
    return found.changes


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("mv e1 z; mv e2 y", ["renamed e1 → z", "renamed e2 → y"]),
        ("mv a b docs", ["moved a → docs/a (overwrites the file there)", "moved b → docs/b"]),
        ("mv a t; mv b a; mv t b", ["renamed a → b", "renamed b → a"]),
        ("mv src docs/lib", ["moved src/ → docs/lib/ 2 files"]),
        ("mkdir new; mv src/x new", ["moved src/x → new/x"]),
        ("mv a a.bak; touch a", ["renamed a → a.bak", "created a"]),
        ("cp -p a a.bak; echo 3 > a", ["modified a 2 B", "created a.bak 2 B"]),
        ("rm src/sub/y; mv src/x ~/x", ["moved src/x → ~/x", "deleted src/sub/y"]),
        ("mkdir ./~; mv a ./~", ["moved a → ./~/a"]),
        ("rm e1; touch e3", ["deleted e1", "created e3"]),
    ],
)
def test_moves(command, lines):
    shell("mkdir -p docs src/sub; echo 1 > a; echo 2 > b; echo old > docs/a")
    shell("touch -d 2020-01-01 e1 e2 src/x src/sub/y")  # alike in all but their inodes
    assert listed(predict(analyse(command, Place.here())).changes) == lines
    assert listed(rehearsed(command)) == lines
    assert listed(Journalled().run(command).changes) == lines


def test_an_edit_with_a_backup_shows_its_diff():
    shell("seq 3 > a")
    lines = listed(rehearsed("sed -i.bak s/2/two/ a"), diffs=True)
    assert lines[:7] == ["modified a 8 B", "@@ -1,3 +1,3 @@", "1", "-2", "+two", "3", "created a.bak 6 B"]


def test_nested_empty_folders_are_all_listed():
    shell("mkdir -p t/a/b/c t/a/d; touch t/f")
    lines = ["deleted t/a/", "deleted t/a/b/", "deleted t/a/b/c/", "deleted t/a/d/", "deleted t/f"]
    assert listed(predict(analyse("rm -r t", Place.here())).changes) == lines
    assert listed(Journalled().run("rm -r t").changes) == lines


def test_moves_that_were_not_watched_and_their_undo(work):
    shell("mkdir docs; for n in {10..39}; do echo $n > $n.PDF; done")
    journalled = Journalled(watch=False)
    lines = listed(journalled.run("for f in *.PDF; do mv $f ${f%PDF}pdf; done").changes)
    assert (lines[0], lines[-1], len(lines)) == ("renamed 10.PDF → 10.pdf", "and 20 more renamed", 11)
    listing = shown(undo_view.show_entry, 1, journalled.entries()[0], str(work))
    assert listing[1].endswith(" 30 renamed: 10.PDF → 10.pdf, ...")
    assert listed(journalled.undo().changes)[0] == "renamed 10.pdf → 10.PDF"


def without_ids(lines):
    return [
        " ".join(w for w in line.split() if not (len(w) == 7 and set(w) <= set("0123456789abcdef")))
        for line in lines
    ]


@pytest.fixture
def repository():
    shell("git init -qb main; git config user.name t; git config user.email t@example.invalid")
    shell("echo 1 > a; git add a; git commit -qm First")
    shell("git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main; git gc -q")


@pytest.mark.parametrize(
    ("command", "lines", "undone"),
    [
        (
            "git commit -q --allow-empty -m Next",
            ["branch main: →", "+ Next"],
            ["branch main: → First", "- Next"],
        ),
        ("git branch -qD side", ["deleted branch side at", "- Side"], ["created branch side at", "+ Side"]),
        ("git tag -am One v1", ["created tag v1 at First"], ["deleted tag v1 at First"]),
        ("git switch -q side", ["switched main → side"], ["switched side → main"]),
        ("git branch -m main trunk", ["renamed branch main → trunk"], ["renamed branch trunk → main"]),
        (
            "echo 2 > a; git stash -qm Wip",
            ["modified a 2 B", "created stash On main: Wip"],
            ["modified a 2 B", "deleted stash On main: Wip"],
        ),
    ],
)
def test_git(repository, command, lines, undone):
    journalled = Journalled()
    assert without_ids(listed(rehearsed(command))) == lines
    assert without_ids(listed(journalled.run(command).changes)) == lines
    assert without_ids(listed(journalled.undo().changes, source="undone")) == undone


def test_a_rehearsed_commit_has_no_id_yet(repository):
    assert listed(rehearsed("git commit --allow-empty -m Next"), source="rehearsed")[1] == "+ (new) Next"


def test_harm_to_a_repository_is_never_hidden(repository):
    shell("git commit -q --allow-empty -m Loose; echo 2 > a; git stash -qm Wip")
    assert listed(rehearsed("rm -rf .git"))[0].startswith("deleted .git/ a git repository with its history")
    assert "- Loose" in without_ids(listed(rehearsed("rm -rf .git; git init -q"), source="rehearsed"))
    assert listed(rehearsed("rm .git/refs/stash")) == ["deleted stash On main: Wip"]
    assert listed(rehearsed("rm .git/HEAD"))[0].startswith("deleted .git/HEAD")
    assert "of git's object files" in listed(rehearsed("rm -rf .git/objects/pack; git tag -d none"))[-1]
    assert (
        listed(rehearsed("git tag v; echo x > .git/hooks/pre-push"))[0] == "created .git/hooks/pre-push 2 B"
    )


def test_a_diff_has_source_first_and_no_binary_and_git_is_one_conflict(repository, work):
    journalled = Journalled()
    journalled.run(r"printf '\x78\x01\xff\x02' > 0.bin; echo 2 > a; git commit -qam Next")
    assert without_ids(listed(changes_of(journalled.entries()[0], diffs=True), diffs=True)) == [
        *("modified a 2 B", "@@ -1 +1 @@", "-1", "+2", "created 0.bin 4 B", "branch main: →", "+ Next")
    ]
    shell("git commit -q --allow-empty -m Later")
    with pytest.raises(ConflictError) as raised:
        journalled.undo()
    assert len(raised.value.conflicts) > 1
    assert shown(undo_view.show_conflicts, raised.value.conflicts, str(work)) == [
        ".git/: git has changed this repository since"
    ]


def test_a_reader_takes_one_line_and_files_are_counted_once():
    shell("touch a b")
    said = cli("--batch", "--dry-run", "--command", stdin="cd .\nrm a && false && rm b $'no\\e[1m'\n").stdout
    assert said.splitlines()[:2] == ["cd .", "  risk: low - it only reads"]
    assert ("deletes" in said, "files (rehearsed): 1 deleted\n" in said) == (False, True)


def test_what_an_incomplete_rehearsal_did_not_reach_is_still_told():
    shell("touch a b; echo 'read answer' > ask; chmod +x ask")
    said = cli("--dry-run", "--command", "./ask && rm a b").stdout
    assert "if it gets further than the rehearsal, it deletes 2 files" in said


def test_a_failed_rehearsal_gives_its_error_as_safe_text():
    shell("touch a")
    token = "ghp_" + "aB3" * 12
    command = f"mv a b; printf 'no \\e[1m {token[:9]}''{token[9:]}' >&2; false"
    assert "status 1\n      no \\x1b[1m " in cli("--dry-run", "--command", command).stdout
    fields = cli_json("--dry-run", "--command", command)
    assert (fields["preview_error"][:3], token in fields["preview_error"]) == ("no ", False)
    assert fields["changes"][1] == {"path": "b", "change": "created", "moved_from": "a"}


def test_a_high_risk_has_a_reason_when_its_files_are_left_to_the_list(work):
    (work / "a").touch()
    (work / "b").touch()
    done = cli("--dry-run", "--command", "rm a b")
    assert "risk: high - may delete or overwrite several files" in done.stdout + done.stderr
