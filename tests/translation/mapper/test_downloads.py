"""Model-written requests to tidy a Downloads folder, alone and after one another."""

import os
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.pipeline import threads
from ai_cli.storage.context import Exchange
from ai_cli.translation.mapper import translate
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.render import ranking

BSD = Environment(Place("/", {}), "bsd", is_root=False)
SHOT = "Screenshot 2025-04-24 at 4.33.27\u202fPM.png"
AGES = {"old.dmg": 400, "spring.pkg": 100, "new.deb": 1, "kit/setup.exe": 400}  # days
COPIES = ("a (1).pdf", "a (2).pdf", "a copy.pdf", "b (1).pdf")
TEXTS = {
    "a.pdf": "a", "a (1).pdf": "a", "a (2).pdf": "a", "a copy.pdf": "a", "b.pdf": "b", "b (1).pdf": "newer b",
    "c (3).txt": "c", "invoice_1.pdf": "1", "Invoice-2.PDF": "2", "cat.JPG": "cat", "kit/logo.png": "logo",
    SHOT: "shot", "re\u0301sume\u0301.txt": "cv", "Ann\u2019s.txt": "ann", "film.mkv.part": "half",
}  # fmt: skip


@pytest.fixture(autouse=True)
def downloads(work, monkeypatch):
    (work / "Downloads/kit").mkdir(parents=True)
    monkeypatch.chdir(work / "Downloads")
    for name, text in (TEXTS | {name: name for name in AGES}).items():
        Path(name).write_text(text)
        os.utime(name, (moment := time.time() - AGES.get(name, 0) * 86400, moment))


def ask(*requests):
    """The last one's answer. A number picks that option of a question."""
    after, answer = [], None
    for request in requests:
        if isinstance(request, int):
            answer = answer.options[request - 1].proposal
            after[-1] = (after[-1][0], answer.command)
        else:
            answer = translate(request, Place.here(), after)
            after.append((request, getattr(answer, "command", "")))
    return answer


def files():
    return {str(path) for path in Path().rglob("*") if path.is_file()}


def chosen(*requests):
    """The paths that a listing prints."""
    listing = subprocess.check_output(["bash", "-c", ask(*requests).command], text=True)
    return {line.removeprefix("./") for line in listing.splitlines()}


def gone(answer):
    assert isinstance(answer, Proposal), answer
    before = files()
    subprocess.run(["bash", "-c", answer.command], check=True, stdin=subprocess.DEVNULL)
    return before - files()


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        (["list installers", "delete them"], set(AGES)),
        (["list installers", "delete the ones older than 6 months"], {"old.dmg", "kit/setup.exe"}),
        (["list installers", "delete the newest one"], {"new.deb"}),
        (
            ["list installers", "list the old ones", 2, "how big are they", "delete them"],
            {"old.dmg", "kit/setup.exe"},
        ),
        (["show old installers", "delete them", 1], set(AGES) - {"new.deb"}),
        (["list *.dmg", "great, delete them"], {"old.dmg"}),
        (["how many screenshots do I have?", "put them in a folder called Stuff"], {SHOT}),
        (["find files with invoice in the name", "move them to Bills"], {"invoice_1.pdf", "Invoice-2.PDF"}),
        (["find duplicates", "delete them"], {"a (1).pdf", "a (2).pdf", "a copy.pdf"}),
        (["delete old installers", 1], {"old.dmg", "spring.pkg"}),
        (["move the photos to Pics", 1], {"cat.JPG", SHOT}),
        (["move the photos to Pics", 2], {"cat.JPG", SHOT, "kit/logo.png"}),
        (["move the photos to Pics recursively"], {"cat.JPG", SHOT, "kit/logo.png"}),
        (["delete files with invoice in the name", 1], {"invoice_1.pdf"}),
        (["move invoices to Bills"], {"invoice_1.pdf", "Invoice-2.PDF"}),
        (["get rid of any half-finished downloads"], {"film.mkv.part"}),
        (["clean up partial downloads"], {"film.mkv.part"}),
        (["I want all my invoices in a folder called Bills", 1], {"invoice_1.pdf", "Invoice-2.PDF"}),
        (["list all dmg, deb and pkg", "remove them except spring.pkg"], {"old.dmg", "new.deb"}),
        (["move screenshots to Old Screenshots"], {SHOT}),
        (["list installers", "delete them except the Spring one"], set(AGES) - {"spring.pkg"}),
        (["list installers", "delete the spring one"], {"spring.pkg"}),
        (["delete the film files"], {"film.mkv.part"}),
        (["list the invoices", "move the other pdfs to Rest"], {"a.pdf", "b.pdf", *COPIES}),
        (
            ["move the invoices to Bills and the remaining pdfs to Rest"],
            {n for n in TEXTS if ".pdf" in n.lower()},
        ),
        (["list installers older than 30 days", "delete the rest", 1], {"new.deb"}),
        (["move the remaining installers to Rest", 1], {"old.dmg", "spring.pkg", "new.deb"}),
        (["list the 3 oldest installers", "list the top 2", "delete them"], {"old.dmg", "kit/setup.exe"}),
        (["delete all the dmg and deb"], {"old.dmg", "new.deb"}),
        (["the installers must go", 1], {"old.dmg", "spring.pkg", "new.deb"}),
        (["delete the (1) copies"], {"a (1).pdf"}),
        (["delete the numbered copies"], {"a (1).pdf", "a (2).pdf"}),
        (["delete Screenshot 2025-04-24 at 4.33.27 PM.png"], {SHOT}),
        (['delete "Screenshot 2025-04-24 at 4.33.27 PM.png"'], {SHOT}),
        (["delete r\u00e9sum\u00e9.txt and Ann's.txt"], {"re\u0301sume\u0301.txt", "Ann\u2019s.txt"}),
    ],
)
def test_these_files_and_no_others_go(requests, expected):
    assert gone(ask(*requests)) == expected


@pytest.mark.parametrize(
    "before",
    [
        "what's in here",
        "count files by type",
        "search the pdfs for a",
        "show the first 3 pdfs",
        "move a.pdf to kit",
    ],
)
def test_them_is_no_set_unless_the_request_before_showed_just_that(before):
    assert isinstance(ask(before, "delete them"), NoAnswer)


def test_an_earlier_request_counts_only_with_the_command_that_it_got():
    assert translate("delete them", Place.here(), [("list installers", "ls *.deb")]).code == "referent"


def test_no_choice_takes_the_ones_for_all_files():
    assert all(
        option.missing or "-delete" not in option.command
        for option in ask("delete the ones older than 3 months").options
    )


def test_a_copys_number_goes_with_its_space():
    assert gone(ask("remove the (3) from the file names")) == {"c (3).txt"}
    assert Path("c.txt").read_text() == "c"
    assert ask("remove the (1) from the file names").code == "clash"


def test_only_an_archive_whose_files_all_lie_unchanged_beside_it_is_unpacked():
    members = {
        "kit.zip": {"logo.png": "logo"},
        "whole.zip": {"kit/logo.png": "logo", "a.pdf": "a", "__MACOSX/._a.pdf": "x"},
        "changed.zip": {"kit/logo.png": "LOGO"},
        "partly.zip": {"a.pdf": "a", "missing.pdf": "m"},
        "empty.zip": {},
    }
    for name, texts in members.items():
        with zipfile.ZipFile(name, "w") as archive:
            for member, text in texts.items():
                archive.writestr(member, text)
    with tarfile.open("kit.tar.gz", "w:gz") as archive:
        archive.add("kit")
    Path("damaged.zip").write_text("PK")
    assert chosen("show zip files", "which of them are already unzipped") == {"kit.zip", "whole.zip"}
    assert chosen("list the zips that I haven't unpacked yet") == {
        "changed.zip",
        "partly.zip",
        "empty.zip",
        "damaged.zip",
    }
    assert "./whole.zip" in ask("which zips are already unpacked", "move those to Done").command
    assert gone(ask("delete the archives that are already extracted")) == {
        "kit.zip",
        "whole.zip",
        "kit.tar.gz",
    }
    assert ask("which zips have I already unpacked?").code == "no-files"


def test_it_is_the_archive_that_was_just_listed():
    with zipfile.ZipFile("fonts.zip", "w") as archive:
        archive.writestr("one.ttf", "font")
    assert ask("what's inside fonts.zip?", "unpack it").command == "unzip -n fonts.zip"


@pytest.mark.parametrize("before", [[], ["list installers"], ["delete old.dmg"]])
def test_the_rest_is_deleted_only_if_it_is_of_a_kind(before):
    answer = ask(*before, "delete the rest")
    assert isinstance(answer, NoAnswer)
    assert all(option.missing for option in answer.options)


def test_a_second_ambiguity_is_among_the_options_and_each_is_labelled():
    labels = [option.label for option in ask("delete old installers").options]
    assert labels[:2] == [
        "Older than 30 days; not in subfolders",
        "Older than 30 days; in subfolders too, such as kit",
    ]
    assert len(set(labels)) == len(labels) > 3


def test_the_rest_is_unpacked_and_an_archives_own_folder_is_not_doubled():
    for name, member in {"kit.zip": "logo.png", "app.zip": "app/main.py", "fonts.zip": "a.ttf"}.items():
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(member, "logo")
    before = files()
    assert not gone(ask("unzip the rest"))
    assert files() - before == {"app/main.py", "fonts/a.ttf"}
    assert ask("unzip the rest").code == "no-files"


def test_bsds_list_by_size_is_readable_too():
    stage = ranking.readable_sizes("{files}", "files", Selection(order="largest"), BSD)
    shown = subprocess.check_output(
        ["sh", "-c", f"printf '1288490189\\t./a 1\\n5\\t./b\\n'{stage}"], text=True
    )
    assert shown == "1.2G\t./a 1\n5\t./b\n"


@pytest.mark.parametrize(
    "request_", ["come home like before", "which zip files seem lost", "shift the photos somehow"]
)
def test_no_choice_here_is_about_git_or_the_system(request_):
    strays = [
        it for it in ask(request_).options if it.unread and it.proposal.category not in ("files", "text")
    ]
    assert strays == []


def session(*lines):
    """Runs each line's answer, and gives the last answer."""
    thread = ()
    for line in lines:
        answer = threads.referring(thread, line, Place.here()) if thread else ask(line)
        if isinstance(answer, NoAnswer):
            break
        gone(answer)
        thread += (Exchange(line, answer.command, "pattern", status=0, time=time.time()),)
    return answer


@pytest.mark.parametrize(
    ("line", "moved"),
    [
        ("also the dmg", "old.dmg"),
        ("now do the same for the screenshots", SHOT),
        ("the pkg files as well", "spring.pkg"),
        ("put cat.JPG there", "cat.JPG"),
    ],
)
def test_a_follow_up_sends_other_files_the_same_way(line, moved):
    session("put the invoices in Bills", line)
    assert set(os.listdir("Bills")) == {"invoice_1.pdf", "Invoice-2.PDF", moved}


def test_a_move_that_has_run_is_not_narrowed():
    assert session("move the invoices to Bills", "actually only from 2025").code == "has-run"


def test_what_must_go_in_a_folder_is_moved_there():
    Path("Bills").mkdir()
    gone(ask("all the invoices must go in folder Bills"))
    assert set(os.listdir("Bills")) == {"invoice_1.pdf", "Invoice-2.PDF"}


@pytest.mark.parametrize(
    ("words", "plainly"),
    [
        ("list pdfs I downloaded more than 3 months ago", "list pdfs modified more than 3 months ago"),
        ("list files we have opened since yesterday", "list files accessed since yesterday"),
        ("lowercase the JPG extensions", "lowercase the extensions of all JPG files"),
    ],
)
def test_other_words_for_the_same(words, plainly, place):
    assert translate(words, place).command == translate(plainly, place).command
