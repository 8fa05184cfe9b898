"""Archives, links and new files: what they keep, and what happens when their name is taken."""

import subprocess
import tarfile
import zipfile

import pytest

from ai_cli.core.records import Place
from ai_cli.translation.mapper import translate

SETUP = """
mkdir d p; echo h > d/.h; head -c 90000 /dev/zero > d/a; ln -s a d/l; ln -s d link; echo one > p/x
tar czf old.tgz p; echo zip > old.zip; echo two > p/x; echo a > n.txt; gzip -k n.txt; echo b >> n.txt
for name in a.png a.jpg b.jpg compressed-b.jpg v.mp4 r.pdf q.pdf r.docx k.key; do echo x > $name; done
"""


@pytest.fixture
def tree(tmp_path):
    run(SETUP, tmp_path)
    return tmp_path


def run(command, tree):
    return subprocess.run(
        ["bash", "-c", command], cwd=tree, check=True, capture_output=True, text=True
    ).stdout


def ask(request, tree):
    return translate(request, Place(str(tree), {"HOME": str(tree), "PATH": "/usr/bin:/bin"}))


@pytest.mark.parametrize(
    ("wording", "options"),
    [
        ("zip d into old.zip", 2),
        ("zip all txt files into old.zip", 2),
        ("delete b.jpg and compress d into old.tgz", 2),
        ("extract old.tgz", 2),
        ("gzip n.txt", 2),
        ("decompress all .gz files", 2),
        ("create an empty file called n.txt", 2),
        ("create a symlink named link to p", 2),
        ("convert a.png to a.jpg", 2),
        ("generate an rsa key in k.key", 2),
        ("create a file named d", 0),
        ("merge r.pdf and q.pdf into r.pdf", 0),
        ("convert all png files to jpg", 0),
        ("convert r.docx to pdf", 0),
    ],
)
def test_a_taken_name_gets_a_question(wording, options, tree):
    result = ask(wording, tree)
    assert (result.code, len(result.options)) == ("clash", options)


def test_an_output_named_after_its_input_is_numbered(tree):
    assert ask("compress b.jpg", tree).command.endswith(" compressed-2-b.jpg")


@pytest.mark.parametrize("wording", ["compress images", "compress the videos", "compress r.pdf and q.pdf"])
def test_media_are_made_smaller_or_packed(wording, tree):
    pack, shrink = (option.command for option in ask(wording, tree).options)
    assert " zip " in pack
    assert "small-" in shrink


def test_a_zip_keeps_links_and_hidden_files(tree):
    run(ask("zip d into x.zip", tree).command, tree)
    with zipfile.ZipFile(tree / "x.zip") as archive:
        assert (archive.read("d/l"), archive.read("d/.h")) == (b"a", b"h\n")


@pytest.mark.parametrize(
    ("wording", "path", "folder"),
    [("compress d into d/x.tgz", "d/x.tgz", "d"), ("compress link into x.tgz", "x.tgz", "link")],
)
def test_a_tarball_holds_the_folder_and_not_itself(wording, path, folder, tree):
    run(ask(wording, tree).command, tree)
    with tarfile.open(tree / path) as archive:
        assert set(archive.getnames()) == {folder, f"{folder}/a", f"{folder}/l", f"{folder}/.h"}


def test_unpacking_overwrites_when_told_to(tree):
    run(ask("extract old.tgz, overwriting existing files", tree).command, tree)
    assert (tree / "p/x").read_text() == "one\n"


@pytest.mark.parametrize(
    "wording", ["how big is {}", "how many items are in {}", "when was {} last modified"]
)
def test_a_fact_about_a_link_is_that_of_its_target(wording, tree):
    run("touch -t 202001010000 d", tree)
    of_link, of_folder = (run(ask(wording.format(name), tree).command, tree) for name in ("link", "d"))
    assert of_link.split()[0] == of_folder.split()[0]
