"""Model-written requests to copy, move, rename and back up files whose new names are taken."""

import os
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

FILES = (
    "p/a/x.jpg", "p/b/x.jpg", "n.txt", "n.md", "same.txt", "backup/n.txt", "docs/a.md", "docs/sub/b.md",
    "out/docs/a.md", "a.conf", "a.conf.bak", "b c.csv", "b_c.csv", "kit/v.tar.gz", "kit/.env", "kit/Makefile",
    "kit/my.app.js", "run.sh",
)  # fmt: skip


@pytest.fixture(autouse=True)
def tree(work):
    """Each file holds its own path."""
    for name in FILES:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(name)
    (work / "backup/same.txt").write_text("same.txt")
    (work / "latest").symlink_to("n.md")
    (work / "manual").symlink_to("docs")


def read(request, tools="gnu", shell="bash"):
    env = Environment(Place.here()._replace(shell=shell), tools, False, ("rsync",))
    return answer(request, loading.load(), env)[0]


def run(proposal):
    assert isinstance(proposal, Proposal), proposal
    subprocess.run(["bash", "-c", proposal.command], check=True, stdin=subprocess.DEVNULL)


def texts(folder):
    return sorted(path.read_text() for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        ("copy all jpg files to out", "out/x.jpg"),
        ("move all jpg files to out", "out/x.jpg"),
        ("move the jpg files into out, replacing existing files", "out/x.jpg"),
        ("move p/a/x.jpg and p/b/x.jpg to fresh", "fresh/x.jpg"),
        ("put ./n.txt in backup", "backup/n.txt"),
        ("move same.txt to backup", "backup/same.txt"),
        ("copy *.txt to backup", "backup/n.txt"),
        ("rename n.txt to n.md", "n.md"),
        ("change the extension of n.txt to md", "n.md"),
        ("rename *.txt to .md", "n.md"),
        ("replace spaces with underscores in all filenames", "b_c.csv"),
        ("move docs to out", "out/docs"),
        ("copy docs to out", "out/docs/a.md"),
        ("copy the contents of docs to out/docs", "out/docs/a.md"),
        ("move the contents of docs to out/docs", "out/docs/a.md"),
    ],
)
def test_a_clash_is_a_question_whose_first_option_loses_and_skips_nothing(request_, named, work):
    question, before = read(request_), texts(work)
    assert question.code == "clash"
    assert named in question.reason
    run(question.options[0].proposal)
    after = texts(work)
    if request_.startswith("copy"):
        assert len(after) > len(before)
        assert set(after) == set(before)
    else:
        assert after == before
    assert getattr(read(request_), "code", "") != "clash" or request_.startswith("copy")


@pytest.mark.parametrize(
    "request_", ["move n.txt to backup", "copy all jpg files to out", "move docs to out"]
)
def test_the_words_that_a_question_suggests_give_its_options(request_):
    question = read(request_)
    for words, option in zip(question.reason.split('"')[1::2], question.options, strict=True):
        assert isinstance(said := read(f"{request_}, {words}"), Proposal)
        assert said.command == option.command or "folders" in words


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("overwriting", ["n.txt", "same.txt"]),
        ("and replace the existing file", ["n.txt", "same.txt"]),
        ("keeping both", ["backup/n.txt", "n.txt", "same.txt"]),
        ("skipping those that exist", ["backup/n.txt", "same.txt"]),
        ("without overwriting", ["backup/n.txt", "same.txt"]),
    ],
)
def test_the_request_can_settle_a_clash(words, expected, work):
    run(read(f"copy n.txt to backup {words}"))
    assert texts(work / "backup") == expected


def test_a_link_whose_name_is_taken_is_a_question(work):
    run(read("symlink all md files in docs into out/docs").options[0].proposal)
    assert (work / "out/docs/a.md").read_text() == "docs/a.md"
    assert "out/docs/a.md" in texts(work / "out")


def test_a_clash_is_judged_after_the_earlier_steps():
    assert read("delete n.md and rename n.txt to n.md").command == "rm n.md && mv -nT n.txt n.md"
    assert read("move p/a/x.jpg to out, then move p/b/x.jpg to out").code == "clash"


def test_the_copy_is_the_new_file_once_a_clash_is_settled():
    question = read("copy n.txt to backup and make the copy executable")
    assert [option.proposal.steps[-1] for option in question.options] == ["chmod +x backup/n.txt"] * 2


def test_a_copy_of_what_is_there_asks_nothing():
    assert read("copy same.txt to backup").command == "cp -n same.txt backup/"


@pytest.mark.parametrize("tools", ["gnu", "bsd"])
@pytest.mark.parametrize(
    ("request_", "saved"),
    [
        ("back up n.txt to backup", ["n.txt"]),
        ("back up n.txt as n.md", ["n.txt"]),
        ("back up docs to out", ["docs/a.md", "docs/sub/b.md"]),
        ("back up docs as out", ["docs/a.md", "docs/sub/b.md"]),
        ("back up all jpg files to backup", ["p/a/x.jpg", "p/b/x.jpg"]),
        ("back up all .conf files", ["a.conf"]),
        ("back up n*.txt to backup", ["n.txt"]),
        ("back up all .txt files starting with n to backup", ["n.txt"]),
        ("create a backup of docs in out", ["docs/a.md", "docs/sub/b.md"]),
        ("back up the contents of docs to out/docs", ["docs/a.md", "docs/sub/b.md"]),
        ("back up a.conf", ["a.conf"]),
        ("back up manual", ["docs/a.md", "docs/sub/b.md"]),
    ],
)
def test_a_backup_saves_the_new_content_and_keeps_the_old(request_, saved, tools, work):
    before = texts(work)
    run(read(request_, tools))
    assert texts(work) == sorted(before + saved)


def test_a_chain_of_renames_loses_nothing(work):
    for name in ("k", "_k", "__k", "___k", "____k", "_____k", "______k", "_______k"):
        (work / f"{name}.ini").write_text(name)
    result = read("add the prefix _ to all .ini files, overwriting")
    if isinstance(result, NoAnswer):  # it depends on the order in which the folder lists them
        assert (result.code, result.options) == ("clash", ())
    else:
        run(result)
        assert [path.name for path in work.glob("*.ini") if path.stem != "_" + path.read_text()] == []


def test_where_the_files_cant_be_known_the_command_skips_none(work):
    (work / "list.txt").write_text("n.txt\n")
    run(read("copy the files listed in list.txt to backup"))
    assert texts(work / "backup") == ["backup/n.txt", "n.txt", "same.txt"]


@pytest.mark.parametrize(("tools", "shell"), [("bsd", "bash"), ("gnu", "pwsh")])
def test_other_tools_are_offered_the_choices_that_they_have(tools, shell):
    for request in ("copy n.txt to n.md", "rename n.txt to n.md"):
        question = read(request, tools, shell)
        assert len(question.options) == 2, question
        assert "--backup" not in str(question.options)
    assert read("copy n.txt to n.md, keeping both", tools, shell).code == "clash"


@pytest.mark.usefixtures("few_patterns")
def test_a_users_pattern_without_the_slot_gets_a_question(home):
    (home / "ai-cli/patterns").mkdir(parents=True, exist_ok=True)
    pattern = 'id = "shelve"\nsay = "shelve {f:file}"\nexplain = "Shelves it"\nposix = "mv -vn {f} backup/"'
    (home / "ai-cli/patterns/mine.toml").write_text(f"format = 1\n[[pattern]]\n{pattern}\n")
    assert read("shelve n.txt").code == "clash"
    assert read("shelve n.md").command == "mv -vn n.md backup/"


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ("copy docs into docs", "into-itself"),
        ("move docs to manual/sub", "into-itself"),
        ("copy manual to docs", "into-itself"),
        ("copy the contents of docs to docs/sub", "into-itself"),
        ("copy n.txt here", "no-change"),
        ("rename n.txt to docs", "clash"),
        ("copy docs as out", "clash"),
        ("move latest and run.sh to docs", "broken-link"),
    ],
)
def test_what_cant_work_is_declined(request_, code):
    assert read(request_).code == code


@pytest.mark.parametrize(
    ("request_", "paths"),
    [
        ("move docs/a.md to the sub folder", ["docs/sub/", "sub/"]),
        ("move docs/sub/b.md to the parent folder", ["../", "docs/"]),
        ("move run.sh to run", ["run", "run/"]),
        ("rename the file run.sh to .py", ["run.py", ".py"]),
    ],
)
def test_a_destination_with_two_meanings_offers_both(request_, paths):
    assert [option.command.split()[-1] for option in read(request_).options] == paths


@pytest.mark.parametrize(
    ("request_", "path"),
    [
        ("move latest to docs", "docs/latest"),
        ("copy latest to fresh", "fresh/latest"),
        ("move all symlinks to links", "links/latest"),
        ("move latest and n.md to docs", "docs/latest"),
        ("copy n.md to fresh/deep/m.md", "fresh/deep/m.md"),
        ("rename n.md to fresh/m.md", "fresh/m.md"),
    ],
)
def test_the_content_is_reached_at_the_destination(request_, path, work):
    run(read(request_))
    assert (work / path).read_text() == "n.md"


@pytest.mark.parametrize(
    ("added", "names"),
    [
        ("suffix _v2", ".env_v2 Makefile_v2 my.app_v2.js v_v2.tar.gz"),
        ("suffix .bak", ".env.bak Makefile.bak my.app.js.bak v.tar.gz.bak"),
        ("extension old", ".env.old Makefile.old my.app.js.old v.tar.gz.old"),
    ],
)
def test_a_suffix_goes_before_the_extension_unless_it_is_one(added, names):
    run(read(f"add the {added} to all files in kit"))
    assert sorted(os.listdir("kit")) == names.split()


def test_deleting_a_link_leaves_the_folder_that_it_leads_to(work):
    run(read("delete manual/ and kit"))
    assert not (work / "manual").is_symlink()
    assert texts(work / "docs") == ["docs/a.md", "docs/sub/b.md"]


def test_a_star_takes_the_subfolders_too(work):
    run(read("copy docs/* to p/a"))
    assert texts(work / "p/a") == ["docs/a.md", "docs/sub/b.md", "p/a/x.jpg"]
