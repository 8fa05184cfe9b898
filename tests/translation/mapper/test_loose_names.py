"""Model-written requests that leave it to the folder, or to a default, which files are meant."""

import gzip
import os
import subprocess
import tarfile

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import translate

FILES = (
    "Screenshot 1.png", "Screenshot 2.png", "report.pdf", "ubuntu-24.04.iso", "src.tar.gz", "a.h",
    "app.log", "app.log.1", "logs/web.log", "deploy.sh", "1.mp3", "2.mp3", "3.mp3", "4.mp3", "Docs/x.md",
)  # fmt: skip


@pytest.fixture
def folder(tmp_path):
    for age, name in enumerate(FILES):
        (path := tmp_path / "work" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("seen\n")
        os.utime(path, (1e9 + age, 1e9 + age))
    (tmp_path / "work/app.log.2.gz").write_bytes(gzip.compress(b"seen\n"))
    return tmp_path / "work"


def ask(request, folder):
    return translate(request, Place(str(folder), {"HOME": str(folder.parent), "PATH": "/usr/bin:/bin"}))


def run(request, folder):
    command = ask(request, folder).command
    return subprocess.run(
        ["bash", "-c", command], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("wording", "command"),
    [
        ("sha256 of the iso", "sha256sum ubuntu-24.04.iso"),
        ("delete this pdf", "rm report.pdf"),
        ("delete this pdf other.pdf", "rm other.pdf"),
        ("delete the report", "rm report.pdf"),
        ("delete Report.PDF", "rm report.pdf"),
        ("delete the ubuntu iso", "rm ubuntu-24.04.iso"),
        ("delete the latest screenshot", "rm 'Screenshot 2.png'"),
        ("make the script executable", "chmod +x deploy.sh"),
        ("list the contents of the tarball", "tar -tf src.tar.gz"),
        ("tail the log in logs", "tail -n 10 logs/web.log"),
        ("move the pdf to docs", "mv -n report.pdf Docs/"),
        ("move a.h to report", "mkdir -p report && mv -n a.h report/"),
        ("find the pdf", "find . -type f -iname '*.pdf'"),
    ],
)
def test_the_one_file_that_fits_is_meant(folder, wording, command):
    assert ask(wording, folder).command == command


def test_a_note_says_how_it_was_read(folder):
    assert ask("delete the iso", folder).warnings == ('read "the iso" as ubuntu-24.04.iso',)


def test_a_few_that_fit_are_offered(folder):
    options = ask("delete the screenshot", folder).options
    assert [option.command for option in options] == ["rm 'Screenshot 1.png'", "rm 'Screenshot 2.png'"]


@pytest.mark.parametrize(
    "wording",
    [
        "delete the song",
        "delete the video",
        "remove the header",
        "remove deploy",
        "delete report and everything in it",
        "delete the debian iso",
        "delete old files",
        "move large files to Docs",
        "find recent files and delete them",
        "move the logs to Docs, modified recently",
        "delete all files except the old logs",
        "count large files",
    ],
)
def test_no_file_is_guessed(folder, wording):
    assert isinstance(ask(wording, folder), NoAnswer)


def test_a_vague_listing_states_its_default(folder):
    assert "the 20 largest files" in ask("find large files", folder).explanation
    assert run("list old screenshots", folder) == "./Screenshot 1.png\n./Screenshot 2.png\n"
    assert ask("find large files over 1MB", folder).command == "find . -type f -size +1M"


def test_logs_including_gz_are_the_compressed_logs_and_no_other_archive(folder):
    assert "./app.log.2.gz:1:seen" in run("grep seen in all logs including gz", folder)
    run("delete all logs including gz", folder)
    assert sorted(path.name for path in folder.rglob("*") if {".log", ".gz"} & {*path.suffixes}) == [
        "src.tar.gz"
    ]


def test_this_folder_is_packed_and_copied_without_the_result(folder):
    before = {f"./{path.relative_to(folder)}" for path in folder.rglob("*")}
    run("back up this folder", folder)
    run("compress this folder", folder)
    with tarfile.open(folder / "work.tar.gz") as archive:
        assert set(archive.getnames()) == before | {"."}
    assert (folder.parent / "work.bak/Docs/x.md").exists()
