"""Model-written requests to tidy a folder, run on files with awkward names."""

import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from other_shells import needs

from ai_cli import assess
from ai_cli.core.records import Place, Proposal
from ai_cli.safety.simulation import simulate
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

MAY_2021 = 1621080000
ODD = 'it\'s "a"\n$b.pdf'


def make(*names, text=None, time=MAY_2021):
    """Each file holds its own path."""
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name if text is None else text)
        os.utime(name, (time, time))


def read(request, shell="bash", programs=("unzip",)):
    env = Environment(Place.here()._replace(shell=shell), "gnu", False, programs)
    return answer(request, loading.load(), env)[0]


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(proposal):
    """Gives each new path with its text, once the simulation has proved to be what happened."""
    assert isinstance(proposal, Proposal), proposal
    before, simulation = files(), simulate([proposal.command], Place.here())
    changes = {os.path.relpath(path): entry for path, entry in simulation.disk.changes.items()}
    subprocess.run(["bash", "-c", proposal.command], check=True, stdin=subprocess.DEVNULL)
    after = files()
    new = {path: after[path].decode() for path in after if after[path] != before.get(path)}
    assert {path for path, entry in changes.items() if entry and entry.kind == "file"} == new.keys()
    assert {path for path, entry in changes.items() if not entry} == before.keys() - after.keys()
    origins = {path: os.path.relpath(it.origin) for path, it in changes.items() if it and it.origin}
    assert all(before[origin] == after[path] for path, origin in origins.items())
    return new


@pytest.fixture(autouse=True)
def in_scratch(work):
    make(".env", ".cache/a.pdf", "app/package.json", "app/doc/a.pdf")


@pytest.mark.parametrize(
    ("request_", "folders"),
    [
        ("organize this folder by file type", ("pdf", "jpg", "gz", None)),
        ("sort the files into folders by kind", ("Documents", "Images", "Archives", "Other")),
        ("sort files into folders by year", ("2021",) * 4),
        ("organise everything by year/month recursively", ("2021/05",) * 4),
    ],
)
def test_sorting_takes_the_loose_files_and_a_second_run_changes_nothing(request_, folders):
    names = (ODD, "-n é.JPG", "v.tar.gz", "README")
    make(*names)
    os.symlink(".env", "link.pdf")
    assert run(read(request_)) == {f"{to}/{it}": it for it, to in zip(names, folders, strict=True) if to}
    assert run(read(request_)) == {}


def test_a_file_in_the_place_of_a_folder_is_a_question():
    make("pdf", "a.pdf")
    assert read("sort files into folders by extension").code == "clash"


@pytest.mark.parametrize(
    "request_",
    [
        "sort files into folders by extension",
        "flatten this folder",
        "prefix every pdf with its modification date",
        'strip "2021-05-15_" from the names of all pdfs',
        "rename the photos by modification date",
    ],
)
def test_a_taken_name_is_a_question_whose_first_option_loses_nothing(request_):
    make("a.pdf", "pdf/a.pdf", "2021-05-15_a.pdf", "a.jpg", "b.jpg")
    question, before = read(request_), sorted(files().values())
    assert question.code == "clash"
    subprocess.run(["bash", "-c", question.options[0].command], check=True)
    assert sorted(files().values()) == before


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("rename IMG_*.JPG to trip_001.jpg", {"trip_001.jpg": "IMG_9.JPG", "trip_002.jpg": "IMG_10.JPG"}),
        ("rename *.JPG to t8, t9 etc by date", {"t8.JPG": "IMG_10.JPG", "t9.JPG": "IMG_9.JPG"}),
        (
            "rename the photos to p_01.jpg",
            {"p_01.JPG": "IMG_9.JPG", "p_02.JPG": "IMG_10.JPG", "p_03.png": "z.png"},
        ),
        ("prefix every pdf with its modification date", {f"2021-05-15_{ODD}": ODD}),
        ('strip "IMG_" from the JPG names', {"9.JPG": "IMG_9.JPG", "10.JPG": "IMG_10.JPG"}),
        ("make all file extensions lowercase", {"IMG_9.jpg": "IMG_9.JPG", "IMG_10.jpg": "IMG_10.JPG"}),
        ("rename IMG_* to a_*", {"a_9.JPG": "IMG_9.JPG", "a_10.JPG": "IMG_10.JPG"}),
        ("add leading zeros to the file names", {"IMG_009.JPG": "IMG_9.JPG", "IMG_010.JPG": "IMG_10.JPG"}),
        ("rename .png to .gif", {"z.gif": "z.png"}),
    ],
)
def test_a_rename_is_foreseen_and_a_second_run_changes_nothing(request_, expected):
    make("IMG_9.JPG", "z.png", ODD)
    make("IMG_10.JPG", time=MAY_2021 - 5)
    assert run(read(request_)) == expected
    assert run(read(request_)) == {}


def test_screenshots_go_into_a_folder_of_that_name_that_is_there_already():
    make("Screenshot 1.png", "screenshots/Screenshot 0.png", "cat.png")
    moved = run(read("put screenshots in a screenshots folder"))
    assert moved == {"screenshots/Screenshot 1.png": "Screenshot 1.png"}


def test_flattening_leaves_hidden_folders_and_projects():
    make("a/b/-c", f"a/{ODD}", "top.txt")
    assert run(read("flatten this folder")) == {"-c": "a/b/-c", ODD: f"a/{ODD}"}


@pytest.mark.parametrize("marker", [".git/HEAD", "Cargo.toml"])
@pytest.mark.parametrize("request_", ["move all .md files to notes", "rename all .md files to .txt"])
def test_a_nested_project_keeps_its_files(request_, marker):
    make("a.md", f"code/[x]/{marker}", "code/[x]/doc/b.md")
    proposal = read(request_)
    assert list(run(proposal).values()) == ["a.md"]
    assert [warning.split()[0] for warning in proposal.warnings] == ["code/[x]"]


def test_a_project_that_is_named_gives_up_its_files():
    assert run(read("move all pdfs in app to out")) == {"out/a.pdf": "app/doc/a.pdf"}


@needs("pwsh")
def test_powershell_leaves_a_project_too_and_sorts_and_deletes_alike():
    make("b.pdf", "it's [1].PNG")
    make("x/a b.txt", "x/a b (1).txt", text="same")
    requests = ("remove duplicate files", "move all .pdf files to out", "sort files into folders by month")
    script = "\n".join(read(request, "pwsh").command for request in requests)
    subprocess.run(["pwsh", "-NoProfile", "-Command", script], check=True, stdin=subprocess.DEVNULL)
    assert {"app/doc/a.pdf", "out/b.pdf", "2021-05/it's [1].PNG", "x/a b.txt"} <= files().keys()
    assert "x/a b (1).txt" not in files()


def test_one_copy_stays_and_so_do_empty_files_links_and_their_targets():
    make("a.pdf", "a (1).pdf", "-a.pdf", f"old/{ODD}", "old/linked.pdf", "app/same.pdf", ".same", text="same")
    make("other.pdf", text="sane")
    make("empty", "also empty", text="")
    os.link("other.pdf", "hard.pdf")
    os.symlink("old/linked.pdf", "soft.pdf")
    before, proposal = files(), read("delete duplicates, keep one copy")
    run(proposal)
    assert before.keys() - files().keys() == {"a.pdf", "a (1).pdf", "-a.pdf", f"old/{ODD}"}
    assert "keeps old/linked.pdf" in proposal.explanation
    assert read("remove duplicate files").code == "no-files"


def test_a_command_that_is_run_later_never_takes_the_last_copy():
    make("a.pdf", text="same")
    make("a (1).pdf", text="same", time=MAY_2021 + 5)
    assert "keeps a (1).pdf" in read("remove duplicate pdfs, keeping the newest").explanation
    command = read("remove duplicate pdfs").command
    os.remove("a.pdf")
    subprocess.run(["bash", "-c", command], check=False, capture_output=True)
    assert os.path.exists("a (1).pdf")


def test_duplicates_that_may_be_lines_are_not_taken_for_files():
    make("a.txt", "b.txt", text="same")
    assert read("sort a.txt and remove duplicates").command == "sort -u a.txt"
    assert "rm b.txt" not in read("remove duplicates from all txt files")[0]
    assert not isinstance(read("dedupe all txt files"), Proposal)
    assert not isinstance(read("list the docker images and delete dupes, keep one"), Proposal)


def test_each_archive_gets_a_folder_and_a_second_run_is_a_question():
    with zipfile.ZipFile("-a b.ZIP", "w") as archive:
        archive.writestr("in.txt", "zipped")
    with tarfile.open("v1.2.tar.gz", "w:gz") as archive:
        archive.add(".env", "in.txt")
    request = "extract all archives into their own folders"
    assert run(read(request)) == {"-a b/in.txt": "zipped", "v1.2/in.txt": ".env"}
    assert read(request).code == "clash"


def test_only_the_members_that_were_asked_for_come_out():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("d/a.pdf", "pdf")
        archive.writestr("b.txt", "text")
    assert run(read("extract only the pdfs from a.zip")) == {"d/a.pdf": "pdf"}


def test_sorting_by_kind_gives_the_gate_no_doubt():
    make("a.pdf")
    judged = assess(read("sort the files into folders by kind").command)
    assert judged.reasons == ("moves 1 file: a.pdf",)


def test_emptying_the_trash_deletes_only_what_it_holds(monkeypatch, work):
    monkeypatch.setenv("XDG_DATA_HOME", str(work / "data"))
    make("data/Trash/files/a", "data/Trash/info/a.trashinfo", "data/other")
    run(read("empty the trash"))
    assert [path for path in files() if path.startswith("data")] == ["data/other"]


def test_without_a_trash_program_the_answer_says_what_to_install():
    make("a.iso")
    assert "trash-cli" in read("move a.iso to the trash", programs=()).warnings[0]
