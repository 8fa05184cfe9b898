"""Model-written requests in which a word may be a name, a description, or a folder to look in."""

import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import translate

FILES = {
    "src/api/util.py", "src/api/Makefile", "src/web/util.py", "src/web/Makefile", "src/web/app.js",
    "trip/a.jpg", "trip/n.txt", "trip/build/x", "party/a.jpg", "party/b.jpg", "party/n.txt", "party/build/x",
    "trip/my notes.txt", "party/my notes.txt", "trip/notes.txt",
    "fair/a.jpg", "misc/z.txt", "top.txt", "n.txt",
}  # fmt: skip


@pytest.fixture
def tree(tmp_path):
    for name in FILES:
        (path := tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    return tmp_path / "tree"


def ask(request, tree):
    return translate(request, Place(str(tree), {"HOME": str(tree.parent), "PATH": "/usr/bin:/bin"}))


def removed_by(command, tree):
    subprocess.run(["bash", "-c", command], cwd=tree, capture_output=True)
    return {name for name in FILES if not (tree / name).exists()}


@pytest.mark.parametrize(
    ("wording", "removed"),
    [
        ("delete util.py in src/api and src/web", "src/api/util.py src/web/util.py"),
        ("remove Makefile within src/api and web", "src/api/Makefile src/web/Makefile"),
        ("delete a.jpg from trip and party", "trip/a.jpg party/a.jpg"),
        ("erase a.jpg from trip, fair, and party", "trip/a.jpg fair/a.jpg party/a.jpg"),
        ("delete a.jpg from the trip and party folders", "trip/a.jpg party/a.jpg"),
        ("in trip and party, delete a.jpg", "trip/a.jpg party/a.jpg"),
        ("delete a.jpg from both trip and misc", "trip/a.jpg"),
        ("delete a.jpg from trip and from misc", "trip/a.jpg"),
        ("delete a.jpg from misc or trip", "trip/a.jpg"),
        ("delete a.jpg and b.jpg in trip and party", "trip/a.jpg party/a.jpg party/b.jpg"),
        ("delete build and *.jpg from party and fair", "party/build/x party/a.jpg party/b.jpg fair/a.jpg"),
        ("delete the build folder in trip and party", "trip/build/x party/build/x"),
        ("delete all files in build in trip and party", "trip/build/x party/build/x"),
        ("delete a.jpg from trip and b.jpg from party", "trip/a.jpg party/b.jpg"),
        ("delete top.txt and a.jpg from trip and fair", "top.txt trip/a.jpg fair/a.jpg"),
        ("delete a.jpg from trip and top.txt", "trip/a.jpg top.txt"),
        ("remove my notes.txt from trip and party", "trip/my_notes.txt party/my_notes.txt"),
        ("gzip n.txt in trip and party", "trip/n.txt party/n.txt"),
    ],
)
def test_a_second_folder_is_a_place_to_look_in(wording, removed, tree):
    assert removed_by(ask(wording, tree).command, tree) == {
        name.replace("_", " ") for name in removed.split()
    }


@pytest.mark.parametrize(
    ("wording", "code", "options"),
    [
        ("delete a.jpg from trip and misc", "place-or-target", 2),
        ("move a.jpg from trip and the misc folder to src", "place-or-target", 2),
        ("delete a.jpg from trip or party", "which-folder", 3),
        ("delete n.txt and a.jpg from trip", "which-folder", 2),
    ],
)
def test_what_the_files_leave_open_is_asked(wording, code, options, tree):
    result = ask(wording, tree)
    assert (result.code, len(result.options)) == (code, options)


@pytest.mark.parametrize(
    "wording",
    [
        "create specific directories",
        "create nested folders",
        "make a shared folder",
        "create two folders",
        "create project folders",
        "create an empty csv file",
        "decompress tar.gz file",
        "unzip .zip file",
        "extract a .tar.gz",
        "delete a .txt file",
        "remove a non-empty directory",
        "rename a certain file",
        "rename top.txt to a new name",
        "change the password of a key",
        "create a feature branch",
        "kill zombie process",
    ],
)
def test_a_description_is_not_a_name(wording, tree):
    result = ask(wording, tree)
    assert isinstance(result, NoAnswer)
    assert result.code in ("name-needed", "missing-value")


@pytest.mark.parametrize(
    ("wording", "command"),
    [
        ("create a folder named specific", "mkdir -p specific"),
        ('create a "shared" folder', "mkdir -p shared"),
        ("create a marketing folder", "mkdir -p marketing"),
        ("create raw and processed folders", "mkdir -p raw processed"),
        ("delete the hidden folder", "rm -r hidden"),
        ("create x.txt in trip and party", "touch trip/x.txt party/x.txt"),
        ("make a temporary directory", "mktemp -d"),
    ],
)
def test_a_name_may_look_like_a_description(wording, command, tree):
    (tree / "hidden").mkdir()
    assert ask(wording, tree).command == command


@pytest.mark.parametrize(
    ("wording", "command"),
    [
        ("make a temporary folder called scratch", "mkdir -p scratch"),
        ("create a project directory named shop", "mkdir -p shop"),
        ("move top.txt to a temp folder called hold", "mkdir -p hold && mv -n top.txt hold/"),
        (
            "create docs/api/index.md, including the parent folders",
            "mkdir -p docs/api && touch docs/api/index.md",
        ),
        ("create x/a.txt and y/b.txt", "mkdir -p x y && touch x/a.txt y/b.txt"),
        ("create top.txt and m.txt if they don't exist yet", "touch top.txt m.txt"),
        (
            "back up n.txt in trip and party",
            "cp -p trip/n.txt trip/n.txt.bak && cp -p party/n.txt party/n.txt.bak",
        ),
    ],
)
def test_what_is_to_be_made_is_made(wording, command, tree):
    assert ask(wording, tree).command == command


@pytest.mark.parametrize(
    "wording",
    [
        "make a home folder called bob",
        "make trip folder called manual",
        "rename the temp folder to scratch",
        "move my home directory to trip",
        "move this folder up one level",
        "remove the home directory if it is empty",
        "delete everything in a temporary folder",
        "empty my home folder",
        "make the root folder read-only",
    ],
)
def test_a_place_that_is_only_described_is_not_acted_on(wording, tree):
    assert isinstance(ask(wording, tree), NoAnswer)


@pytest.mark.parametrize(
    "wording",
    [
        "hang a symbolic link on top.txt",
        "get n.txt from the dev branch without switching branches",
        "sprinkle a .gitkeep in every empty directory under trip",
        "make certain top.txt rhymes with a newline",
    ],
)
def test_a_name_or_quotes_are_asked_for_only_if_they_would_help(wording, tree):
    assert ask(wording, tree).code == "not-understood"


@pytest.mark.parametrize(("slip", "meant"), [("trahs", "trash"), ("the dekstop", "~/Desktop")])
def test_a_misspelt_place_is_not_made_unasked(slip, meant, tree):
    (tree.parent / "Desktop").mkdir()
    commands = [option.command for option in ask(f"move top.txt to {slip}", tree).options]
    assert sorted((meant in each, each.startswith("mkdir")) for each in commands) == [
        (False, True),
        (True, False),
    ]
    assert ask(f'move top.txt to "{slip}"', tree).command.startswith("mkdir")


@pytest.mark.parametrize(
    "wording", ["find files that are old", 'count the lines in the compressed file "top.txt"']
)
def test_a_word_that_describes_the_files_is_not_dropped(wording, tree):
    (tree / "old").mkdir()
    assert isinstance(ask(wording, tree), NoAnswer)


@pytest.mark.parametrize("wording", ["tar all files", "make an xz archive of all files"])
def test_an_unnamed_archive_leaves_itself_out(wording, tree):
    finding, _, packing = ask(wording, tree).command.partition(" | ")
    subprocess.run(["bash", "-c", f"(sleep 0.1; {finding}) | {packing}"], cwd=tree, check=True)
    [archive] = tree.glob("archive.tar.*")
    packed = subprocess.check_output(["tar", "-tf", archive], text=True).splitlines()
    assert {name.removeprefix("./") for name in packed} == FILES


def test_gathering_hidden_files_leaves_those_of_subfolders(tree):
    for name in ("trip/.a", "trip/build/.b"):
        (tree / name).touch()
    removed_by(ask("move all hidden files in trip to misc", tree).command, tree)
    assert sorted(str(path.relative_to(tree)) for path in tree.rglob(".?")) == ["misc/.a", "trip/build/.b"]


def test_a_range_of_names_takes_those_that_exist(tree):
    for number in (1, 2, 4, 5, 10):
        (tree / f"pg{number}.txt").touch()
    assert ask("delete pg1.txt through pg4.txt", tree).command == "rm pg1.txt pg2.txt pg4.txt"


def test_creating_a_file_with_text_asks_if_the_name_is_taken(tree):
    assert ask("create top.txt containing hello", tree).code == "clash"


@pytest.mark.parametrize(
    ("wording", "command"),
    [
        ("make a directory called out and a file called log.txt", "mkdir -p out && touch log.txt"),
        ("create a markdown file called faq.md inside trip", "touch trip/faq.md"),
        ("create day1.txt through day3.txt", "touch day1.txt day2.txt day3.txt"),
        ("make a private folder called keys", "mkdir -p -m 700 keys"),
    ],
)
def test_other_ways_to_ask_for_new_files(wording, command, tree):
    assert ask(wording, tree).command == command
