"""Model-written requests for redirection and programs' options, whose answers are run on scratch files."""

import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

TEXT = b"id=1 a\nBEGIN\nid=2 b\nEND\n"
FILES = {
    "a.txt": TEXT,
    "b.txt": b"1 2\n3 4\n",
    "color.log": b"\x1b[31mred\x1b[0m\n",
    "latin.txt": b"caf\xe9 au lait\n",
    "wide.txt": "hi\r\n".encode("utf-16"),
    "bom.txt": b"\xef\xbb\xbfhi\n",
    "out/a.txt": b"kept\n",
}


@pytest.fixture(autouse=True)
def project(work):
    (work / "out").mkdir()
    for name, data in FILES.items():
        (work / name).write_bytes(data)


@pytest.mark.parametrize(
    ("words", "printed", "changed"),
    [
        ("run 'echo a; echo b' and save the output to c.log", b"", {"c.log": b"a\nb\n"}),
        ("save the output of 'echo a # why' to c.log and show it", b"a\n", {"c.log": b"a\n"}),
        ("run 'echo a; echo b >&2' and log stdout and stderr to c.log", b"", {"c.log": b"a\nb\n"}),
        ("append the output of 'echo 5 6' to b.txt", b"", {"b.txt": b"1 2\n3 4\n5 6\n"}),
        ("search the errors of 'echo no1; echo no2 >&2' for 'no'", b"no2\n", {}),
        ("add '1 2' to b.txt if it is not already there", b"", {}),
        ("add '1' to b.txt if it is not already there", b"", {"b.txt": b"1 2\n3 4\n1\n"}),
        (r"replace the regex '(.) (.)' with '\2/\1' in b.txt", b"", {"b.txt": b"2/1\n4/3\n"}),
        ("replace the line containing 3 with 'x&y' in b.txt", b"", {"b.txt": b"1 2\nx&y\n"}),
        ("delete the lines between BEGIN and END inclusive from a.txt", b"", {"a.txt": b"id=1 a\n"}),
        ("remove the ansi codes from color.log", b"", {"color.log": b"red\n"}),
        ("convert latin.txt from latin1 to utf-8", b"", {"latin.txt": "café au lait\n".encode()}),
        ("convert wide.txt from utf-16 to utf-8", b"", {"wide.txt": b"hi\r\n"}),
        ("remove non-ascii characters from latin.txt", b"", {"latin.txt": b"caf au lait\n"}),
        ("remove the bom from bom.txt", b"", {"bom.txt": b"hi\n"}),
        ("remove the trailing newline from b.txt", b"", {"b.txt": b"1 2\n3 4"}),
        ("swap a.txt and b.txt", b"", {"a.txt": FILES["b.txt"], "b.txt": TEXT}),
        ("transpose b.txt", b"1 3\n2 4\n", {}),
        ("show the text after the string id= in a.txt", b"1 a\n2 b\n", {}),
        ("search a.txt for BEGIN followed by END across lines", b"BEGIN\nid=2 b\nEND\n", {}),
        ("highlight BEGIN in a.txt", TEXT, {}),
        ("backup of out", b"", {"out.bak/a.txt": b"kept\n"}),
        ("save the errors of 'echo a; echo b >&2' to e.txt", b"a\n", {"e.txt": b"b\n"}),
        ("uniq a.txt", TEXT, {}),
    ],
)
def test_the_answer_prints_and_changes_just_this(work, words, printed, changed):
    proposal = translate(words, Place.here())
    assert isinstance(proposal, Proposal), proposal
    done = subprocess.run(["bash", "-c", proposal.command], cwd=work, capture_output=True)
    now = {str(path.relative_to(work)): path.read_bytes() for path in work.rglob("*") if path.is_file()}
    assert (done.returncode, done.stdout, now) == (0, printed, FILES | changed), proposal.command


@pytest.mark.parametrize(
    "words",
    [
        "run 'sort a.txt' and save the output to a.txt",
        "redirect stdout and stderr of 'make test' to b.txt",
        "tee the output of 'make test' to b.txt",
        "copy a.txt to out following symlinks",
        "copy a.txt to out with a progress bar",
        "create a 1KB file named a.txt with random data",
        "convert latin.txt from latin1 to utf-8 as b.txt",
    ],
)
def test_a_file_with_content_is_not_replaced_or_skipped_unasked(words):
    result = translate(words, Place.here())
    assert isinstance(result, NoAnswer), result
    assert result.code in ("clash", "overwrite"), result
