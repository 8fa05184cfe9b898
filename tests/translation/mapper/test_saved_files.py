"""Model-written edits and text stages, run on files as editors and other systems save them."""

import os
import shutil
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

BOM = b"\xef\xbb\xbf"
SCRIPT = b"#!/bin/sh\n# note\necho a\n"
WORDS = b"apple\npineapple\nan apple\n"
PLAIN = {
    "a.txt": b"pear  \napple pie\n\nkiwi, fig\npear  \napple\n",
    "b.txt": b"kiwi\napple\n",
    "n.txt": b"10\n9\n10\n",
    "s.csv": b"id,status\n2,open\n1,done\n",
    "d/x.md": b"one \ntwo\n",
    "d/y.md": b"two\nthree\n",
}
SAVED = {
    "no last newline": lambda text: text[:-1],
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "Notepad": lambda text: BOM + text[:-1].replace(b"\n", b"\r\n"),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def run(request, folder, files, shell="bash"):
    """What the answer prints, and the new content of each file that it changes."""
    write(folder, files)
    proposal = translate(request, Place(str(folder), dict(os.environ), shell))
    assert isinstance(proposal, Proposal), proposal
    done = subprocess.run([shell, "-c", proposal.command], cwd=folder, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b""), proposal.command
    now = {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
    return done.stdout, {name: content for name, content in now.items() if content != files.get(name)}


def lines(content):
    return content.removeprefix(BOM).replace(b"\r\n", b"\n").removesuffix(b"\n")


@pytest.mark.parametrize(
    "words",
    [
        'append "eggs" to b.txt',
        "append b.txt to a.txt",
        'append "x" to b.txt and append "y" to b.txt',
        'copy b.txt to e.txt and append "y" to e.txt',
        "prepend b.txt to a.txt",
        'add "top" at the top of b.txt',
        'insert "x" after line 2 of b.txt',
        "insert b.txt after line 1 of a.txt",
        "merge a.txt and b.txt into all.txt",
        "merge all .md files into all.txt",
        "move the lines containing apple from a.txt to b.txt",
        "count the lines in a.txt",
        "count the lines in all .md files",
        "how many records are in s.csv",
        "reverse the lines of b.txt",
        "sort n.txt in place",
        "sort s.csv in place",
        "remove duplicate lines from n.txt",
        "show the unique lines in all .md files",
        "join the lines of b.txt with commas",
        "show lines common to a.txt and b.txt",
        'add ",x" to the end of every line in s.csv',
        'add "> " to the start of each line in b.txt',
        "swap columns 1 and 2 in s.csv",
        "remove column 2 from s.csv",
        "remove trailing spaces from a.txt",
        "remove trailing spaces from all .md files",
        'append line "end" to all .md files',
        "remove apple from b.txt",
        "delete the first line of a.txt",
        "delete lines starting with two from d/*.md",
        "keep only the last 2 lines of a.txt",
        "keep only the rows where status is done in s.csv",
        "keep only the lines longer than 6 characters in a.txt",
        "insert b.txt after the last line of a.txt",
        "reverse the order of the lines in a.txt in place",
        "convert the text in b.txt to uppercase in place",
        'merge a.txt and b.txt into c.txt and add ";" to the end of each line in c.txt',
        "show lines starting with pear in a.txt",
        "show lines ending with apple in a.txt",
        "lines of b.txt that are exactly kiwi",
    ],
)
def test_a_saved_file_gives_what_a_plain_one_gives_and_keeps_its_form(words, tmp_path_factory):
    printed, changed = run(words, tmp_path_factory.mktemp("plain"), PLAIN)
    assert printed or changed
    for form, save in SAVED.items():
        files = {name: save(content) for name, content in PLAIN.items()}
        output, written = run(words, tmp_path_factory.mktemp("saved"), files)
        assert lines(output) == lines(printed), form
        assert {name: lines(text) for name, text in written.items()} == {
            name: lines(text) for name, text in changed.items()
        }, form
        for name in written.keys() & files.keys():
            assert written[name].count(b"\r") == written[name].count(b"\n") * (b"\r" in files[name]), form
            assert written[name].startswith(BOM) == files[name].startswith(BOM), form


@pytest.mark.parametrize(
    ("words", "before", "after"),
    [
        ('add ";" to the end of each line in f.txt', b"a\r\nb\nc\r\n", b"a;\r\nb;\nc;\r\n"),
        ("sort f.txt in place", b"c\r\na\nb\r\n", b"a\nb\r\nc\r\n"),
        ("remove duplicate lines from f.txt", b"b\r\na\nb\n", b"b\r\na\n"),
        ("delete the first 2 lines of f.txt", BOM + b"a\nb\nc\nd\n", BOM + b"c\nd\n"),
        ('remove the lines that are exactly "apple" from f.txt', WORDS, b"pineapple\nan apple\n"),
        ("strip lines containing pine or 'an ' from f.txt", WORDS, b"apple\n"),
        ("delete all lines in f.txt except those that begin with a", WORDS, b"apple\nan apple\n"),
        ("in f.txt change pine to fir and 'an' to one", WORDS, b"apple\nfirapple\none apple\n"),
        ('insert "set -e" after the shebang in f.txt', SCRIPT, b"#!/bin/sh\nset -e\n# note\necho a\n"),
        ("make sure f.txt ends with a newline", b"a\r\nb", b"a\r\nb\r\n"),
        ("add the line END to the bottom of every .txt file", b"", b"END\n"),
        ('keep only the lines matching "^a" in f.txt', WORDS, b"apple\nan apple\n"),
        ("convert f.txt to dos line endings", b"a\nb", b"a\r\nb"),
        ('convert f.txt to unix line endings and append "b" to f.txt', b"a\r\n", b"a\nb\n"),
        ("remove extra spaces from f.txt", b"if a:\n    return  2\n", b"if a:\n    return 2\n"),
        ('add "# Mine" at the top of f.txt', SCRIPT, b"#!/bin/sh\n# Mine\n# note\necho a\n"),
        ('add "# Mine" to the top of all .txt files', SCRIPT, b"#!/bin/sh\n# Mine\n# note\necho a\n"),
        ("remove all comment lines from f.txt", SCRIPT, b"#!/bin/sh\necho a\n"),
        ("keep only the last 2 lines of f.txt", WORDS, b"pineapple\nan apple\n"),
        ("keep only lines containing the word apple in f.txt", WORDS, b"apple\nan apple\n"),
        ("delete lines with the word apple from all .txt files", WORDS, b"pineapple\n"),
        ("replace the word apple with fig in all .txt files", WORDS, b"fig\npineapple\nan fig\n"),
        ("replace the word C++ with D in f.txt", b"C++ ObjC++\n", b"D ObjC++\n"),
        ("remove the spaces from inside all .txt files", b"a b\n", b"ab\n"),
        ("remove trailing spaces from f.txt and delete line 2 of f.txt", b"a \nb\n", b"a\n"),
    ],
)
def test_an_edit_gives(words, before, after, work):
    assert run(words, work, {"f.txt": before}) == (b"", {"f.txt": after})


@pytest.mark.parametrize(
    ("words", "content", "printed"),
    [
        ("count lines containing the word apple in f.txt", WORDS, "2"),
        ("count the lines containing the word apple in all .txt files", WORDS, "2"),
        ("search for the word apple in this folder", b"pineapple\napple\n", "./f.txt:2:apple"),
        ("keep only the lines containing pine in f.txt and count them", WORDS, "1"),
        ('count the lines of "ls -a"', b"", "3"),
        ("count the lines in f.txt", "a\r\nb".encode("utf-16"), "2"),
        ("show lines ending with b in f.txt", "ab\r\nba\r\n".encode("utf-16"), "ab"),
        ("count the characters in f.txt", b"a\r\nb", "4"),
    ],
)
def test_a_stage_prints(words, content, printed, work):
    output, changed = run(words, work, {"f.txt": content})
    assert (output.decode().strip(), changed) == (printed, {})


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_edit_goes_through_a_link(link, work):
    write(work, {"real.yml": b"a\n"})
    (work / "real.yml").chmod(0o640)
    link(work / "real.yml", work / "now.yml")
    assert run("replace a with b in now.yml", work, {})[1] == {"real.yml": b"b\n", "now.yml": b"b\n"}
    assert (work / "now.yml").samefile(work / "real.yml")
    assert (work / "real.yml").stat().st_mode & 0o777 == 0o640


def test_an_edit_of_a_set_keeps_hard_links_and_changes_each_file_once(work):
    write(work, {"a.txt": b"a\n"})
    for name in ("b.txt", "c.md"):
        os.link(work / "a.txt", work / name)
    changed = run("replace a with aa in all .txt files", work, {})[1]
    assert changed == dict.fromkeys(("a.txt", "b.txt", "c.md"), b"aa\n")
    assert (work / "a.txt").stat().st_nlink == 3


@pytest.mark.parametrize("content", [WORDS, BOM + WORDS])
@pytest.mark.parametrize(
    "words", ['keep only the lines matching "^z" in f.txt', "keep only the first 2 lines of missing.txt"]
)
def test_a_failed_edit_fails_and_leaves_no_draft(words, content, work):
    write(work, {"f.txt": content})
    command = translate(words, Place.here()).command
    assert subprocess.run(["bash", "-c", command], capture_output=True).returncode
    assert {path.name: path.read_bytes() for path in work.iterdir()} == {"f.txt": content}


@pytest.mark.parametrize("words", ["reverse the order of the lines in f.txt", "uppercase f.txt"])
def test_a_stage_that_sounds_like_an_edit_says_that_it_prints(words, work):
    assert run(words, work, {"f.txt": WORDS})[1] == {}
    assert "only prints" in translate(words, Place.here()).explanation


def test_the_pieces_of_a_split_file_are_joined_byte_for_byte(work):
    assert run("merge xaa and xab into f.txt", work, {"xaa": b"a\nb", "xab": b"c\n"})[1] == {
        "f.txt": b"a\nbc\n"
    }


def test_an_edit_of_a_set_leaves_a_pdf_with_no_ending_alone(work):
    files = {"report": b"%PDF-1.4\nfoo\n", "f.txt": b"foo\n"}
    assert run("replace foo with bar in all files", work, files)[1] == {"f.txt": b"bar\n"}


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_appends_on_a_line_of_its_own(work):
    assert run('append "c" to f.txt', work, {"f.txt": b"a\r\nb"}, "pwsh")[1] == {"f.txt": b"a\r\nb\r\nc\r\n"}


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("replace foo with bar in r.pdf", "binary"),
        ("replace foo with bar in report", "binary"),
        ("replace foo with bar in wide.txt", "binary"),
        ('append "x" to picture.txt', "binary"),
        ("sort picture.txt in place", "binary"),
        ("count the words in w.docx", "binary"),
        ("merge f.txt and picture.txt into o.md", "binary"),
        ("merge all .txt files into o.md", "binary"),
        ("remove the spaces from all files in d", "name-or-text"),
        ("remove the comment lines from m.c", "comment-mark"),
        ("delete the first row of s.csv", "header"),
        ("keep only the lines containing plum in f.txt", "emptied"),
        ("save the contents of all .md files to d/x.md", "own-input"),
        ("put the first line of s.csv in f.txt", "overwrite"),
        ("delete line 1 of f.txt, show s.csv, and delete line 2 of ./f.txt", "renumbered"),
        ('add "x" at the top of f.txt and replace line 2 with "y" in f.txt', "renumbered"),
        ("remove duplicates from f.txt and sort it", "edited"),
        ("replace apple with my IP in f.txt", "described-text"),
    ],
)
def test_gets_a_question(words, code, work):
    binaries = {
        "r.pdf": b"%PDF-1.4\n",
        "report": b"%PDF-1.4\n",
        "picture.txt": b"\x89PNG\0",
        "w.docx": b"PK\3\4",
    }
    write(
        work,
        PLAIN | binaries | {"f.txt": WORDS, "wide.txt": "foo\n".encode("utf-16"), "m.c": b"#include <a>\n"},
    )
    result = translate(words, Place.here())
    assert isinstance(result, NoAnswer), result
    assert result.code == code, result
