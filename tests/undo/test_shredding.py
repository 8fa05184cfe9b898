"""No backup of a shredded file stays."""

import os
from pathlib import Path

import pytest
from driving import APPROVING, Journalled, cli, cli_json
from scratch import shell

from ai_cli.core.records import Coverage


@pytest.fixture(autouse=True)
def key():
    shell("mkdir keys; echo 'SECRET one' > key.pem; echo other > other")


def holders(journalled):
    return [
        p for p in Path(journalled.store.folder).rglob("*") if p.is_file() and b"SECRET" in p.read_bytes()
    ]


@pytest.mark.parametrize("watch", [True, False])
@pytest.mark.parametrize(
    ("earlier", "command"),
    [
        (["sed -i s/one/two/ key.pem", "echo x >> key.pem"], "shred -u key.pem"),
        (["echo x >> key.pem"], "shred key.pem"),
        (["echo x >> key.pem", "mv key.pem keys/k", "mv keys safe"], "shred -uz safe/k"),
        (["mv key.pem key~; cp key~ key.pem; rm key~"], "find . -name '*.pem' -exec shred -u {} +"),
        ([], "echo x >> key.pem; shred -u key.pem"),
    ],
)
def test_nothing_is_kept_and_earlier_backups_go(earlier, command, watch):
    journalled = Journalled()
    for step in earlier:
        journalled.run(step)
    assert Journalled(watch).run(command).status == 0
    assert holders(journalled) == []


def test_what_undo_holds_for_redo_goes_too():
    journalled = Journalled()
    journalled.run("echo x >> key.pem")
    journalled.undo()
    cli("--no-undo", *APPROVING, "--command", "shred -u key.pem")
    assert holders(journalled) == []


def test_the_approval_says_so_and_undo_takes_nothing_else():
    Journalled().run("rm other")
    done = cli_json(*APPROVING, "--command", "shred -u key.pem")
    assert (done["undo"], done["undo_limits"][0]) == (
        "none",
        "nothing of key.pem is kept, and earlier backups go too",
    )
    assert (cli("undo", "--yes").returncode, os.listdir()) == (1, ["keys"])


def test_the_rest_of_a_command_and_of_an_earlier_one_still_comes_back():
    journalled = Journalled()
    journalled.run("echo x | tee -a key.pem other")
    assert journalled.plan("touch made; shred -u key.pem").coverage is Coverage.PARTIAL
    journalled.run("touch made; shred -u key.pem")
    journalled.undo()
    assert "key.pem, shredded since" in journalled.undo().not_restored[0]
    assert (sorted(os.listdir()), Path("other").read_text()) == (["keys", "other"], "other\n")


def test_in_a_script():
    journalled = Journalled()
    journalled.run("echo x >> key.pem")
    Path("script").write_text("ln key.pem twin; echo t > tmp; shred -u tmp key.pem; rm other")
    (gap,) = journalled.run("sh script").gaps
    assert (gap.startswith("key.pem was shredded"), holders(journalled)) == (True, [])


def test_a_shred_that_never_ran_destroys_nothing():
    journalled = Journalled()
    journalled.run("echo x > key.pem")
    journalled.run("grep -q absent other && shred -u key.pem")
    journalled.undo()
    assert Path("key.pem").read_text() == "SECRET one\n"


@pytest.mark.parametrize("edit", ["sed -i s/one/two/ key.pem", "cp key.pem t; mv t key.pem"])
def test_a_file_that_the_script_replaced_first(edit):
    journalled = Journalled()
    Path("script").write_text(f"{edit}; shred -u key.pem; touch made")
    journalled.run("sh script")
    assert holders(journalled) == []


def test_a_file_that_was_renamed_behind_our_back():
    journalled = Journalled()
    journalled.run("echo x >> key.pem")
    os.rename("key.pem", "keys/k")
    journalled.run("shred -u keys/k")
    assert holders(journalled) == []


@pytest.mark.unprivileged
@pytest.mark.skipif(not os.geteuid(), reason="no file is read-only to root")
def test_a_shred_that_fails_destroys_nothing():
    journalled = Journalled()
    journalled.run("echo x > key.pem; chmod 400 key.pem")
    journalled.run("shred -u key.pem; rm -f key.pem")
    journalled.undo()
    journalled.undo()
    assert Path("key.pem").read_text() == "SECRET one\n"
