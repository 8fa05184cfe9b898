"""Model-written requests of several steps: what they refer to, and the hazards that become questions."""

import subprocess

import pytest

from ai_cli import NoAnswer, Proposal, translate

FILES = (
    "a.txt", "b.txt", "run.sh", "docs/guide.md", "docs/old/plan.md", "out/x.log", "tmp/plan.md", "p/a/x.jpg",
    "p/b/x.jpg",
)  # fmt: skip
# The steps, and the question's code.
HAZARDS = {
    ("move all files from docs to out", "delete docs"): "left-behind",
    ("copy the files in docs to out", "delete docs"): "left-behind",
    ("copy a.txt to b.txt", "delete a.txt"): "clash",
    ("move all jpg files from p to out", "delete p"): "clash",
    ("copy the jpg files in p to out", "delete the jpg files in p"): "clash",
    ("move the contents of tmp to docs/old", "delete tmp"): "clash",
    ("copy a.txt to b.txt, skipping those that exist", "delete a.txt"): "skipped-then-lost",
    ("move a.txt to docs/old", "delete the txt files in docs"): "result-deleted",
    ("back up out/x.log", "delete out"): "result-deleted",
    ("move all files from docs to out", "delete out"): "result-deleted",
    ("save the uptime to s.txt", "save the date to s.txt"): "result-overwritten",
    ("delete a.txt", "copy a.txt to out"): "used-after-removal",
    ("stop all containers", "remove the images"): "topic",
    ("stop all containers", "remove all images"): "topic",
    ("stop the container web", "delete the docs"): "topic",
}
INSERTED = ("show the date", "create a folder named z", "make run.sh executable")
RESPELT = {"docs": "./docs", "a.txt": "./a.txt", "out": "./out", "p": "docs/../p", "s.txt": "./s.txt"}
SYNONYMS = {"delete": "get rid of", "move": "relocate", "remove": "erase", "copy": "duplicate"}


@pytest.fixture(autouse=True)
def files(work):
    for name in FILES:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(name + "\n")


def replaced(step, table):
    return " ".join(table.get(word, word) for word in step.split())


def variants(first, second):
    yield f"{first} and {second}"
    yield from (f"{first}, then {step}, then {second}" for step in INSERTED)
    yield f"{replaced(first, RESPELT)} and {second}"
    if "the docs" not in second:  # as a path, that is plain
        yield f"{first} and {replaced(second, RESPELT)}"
    yield f"{replaced(first, SYNONYMS)} and then {replaced(second, SYNONYMS)}"


@pytest.mark.parametrize(("steps", "code"), HAZARDS.items())
@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_a_hazard_stays_a_question_with_a_step_inserted_a_path_respelt_or_a_synonym(steps, code, shell):
    answers = {request: translate(request, shell=shell) for request in variants(*steps)}
    codes = {request: getattr(answer, "code", answer[0]) for request, answer in answers.items()}
    assert codes == dict.fromkeys(answers, code)


@pytest.mark.parametrize(
    ("words", "code", "endings"),
    [
        ("zip docs and delete it", "reference", ["rm -r docs"]),
        ("zip docs into d.zip and delete it", "reference", ["rm -r docs"]),
        ("back up a.txt and move it to out", "reference", ["mv -n a.txt out/", "mv -n a.txt.bak out/"]),
        ("move all files from docs to out and delete the folder", "result-deleted", []),
        ("rename docs to old and empty it", "result-deleted", []),
        ("move the txt files to out and delete them", "referent", []),
        ("combine a.txt and b.txt into z.txt, sort it, and delete a.txt", "edited", []),
        ("move a.txt and out/x.log to out", "no-change", []),
        ("append a.txt to b.txt and delete it", "result-deleted", []),
    ],
)
def test_an_unclear_reference_is_asked_about_and_no_option_loses_files(words, code, endings):
    answer = translate(words)
    meanings = [option.proposal for option in answer.options if not option.origin]
    assert (answer.code, [each.steps[-1] for each in meanings]) == (code, endings)


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        (
            "copy the files in docs to out and then delete the files in docs",
            {"docs/guide.md": None, "out/guide.md": "docs/guide.md"},
        ),
        (
            "copy all files from docs to out, then delete them",
            {"docs/guide.md": None, "out/guide.md": "docs/guide.md"},
        ),
        (
            "copy all txt files to out, then delete all txt files",
            {"a.txt": None, "b.txt": None, "out/a.txt": "a.txt", "out/b.txt": "b.txt"},
        ),
        (
            "copy a.txt and b.txt to out, then delete the originals",
            {"a.txt": None, "b.txt": None, "out/a.txt": "a.txt", "out/b.txt": "b.txt"},
        ),
        (
            "rename the .txt files to .rst and then move them to out",
            {"a.txt": None, "b.txt": None, "out/a.rst": "a.txt", "out/b.rst": "b.txt"},
        ),
        ("copy *.sh to out and delete them", {"run.sh": None, "out/run.sh": "run.sh"}),
        ("copy the sh files into out, create a folder called new1", {"out/run.sh": "run.sh"}),
        ("list the files in docs, then delete the files in docs", {"docs/guide.md": None}),
        ("transfer all files in out to tmp, then delete out", {"out/x.log": None, "tmp/x.log": "out/x.log"}),
        ("transfer a.txt over to out", {"a.txt": None, "out/a.txt": "a.txt"}),
        ("rename a.txt to c.txt and move it to out", {"a.txt": None, "out/c.txt": "a.txt"}),
        ("delete b.txt and rename a.txt to b.txt", {"a.txt": None, "b.txt": "a.txt"}),
        ("move a.txt to out and copy b.txt to a.txt", {"a.txt": "b.txt", "out/a.txt": "a.txt"}),
        ("rename tmp to t and move t/plan.md to out", {"tmp/plan.md": None, "out/plan.md": "tmp/plan.md"}),
        ("copy a.txt to c.txt and replace a with z in it", {"c.txt": "z.txt"}),
        ("go to docs and delete guide.md", {"docs/guide.md": None}),
        ("find the log files and delete the files", {"out/x.log": None}),
        ("find the log files and empty them", {"out/x.log": ""}),
        ("find the log files, then back them up", {"out/x.log.bak": "out/x.log"}),
        ("find the md files and remove the largest one", {"docs/old/plan.md": None}),
        ("find the sh files and add .off to their names", {"run.sh": None, "run.sh.off": "run.sh"}),
        ("find the sh files containing run and replace it with go", {"run.sh": "go.sh"}),
        ("copy a.txt to b.txt, backing up the destination", {"b.txt": "a.txt", "b.txt.~1~": "b.txt"}),
    ],
)
def test_a_step_meets_the_files_as_the_steps_before_it_leave_them(words, changed, work):
    answer = translate(words)
    assert isinstance(answer, Proposal), answer
    subprocess.run(["bash", "-c", answer.command], check=True)
    now = {
        str(path.relative_to(work)): path.read_text().strip() for path in work.rglob("*") if path.is_file()
    }
    names = now.keys() | FILES
    assert {
        name: now.get(name) for name in names if now.get(name) != (name if name in FILES else None)
    } == changed


@pytest.mark.parametrize(
    ("step", "ending"),
    [
        ("print the sha256 of each of those files", "-exec sha256sum {} +"),
        ("show the folders they are stored in", "| sed 's|/[^/]*$||' | sort -u"),
        ("show their sizes and the total", "| du -ch --files0-from=-"),
        ("list the distinct lines", "-exec cat {} + | sort -u"),
        ("revoke execute permission", "-exec chmod a-x {} +"),
        ("count the occurrences of todo", "-exec grep -ohF -- todo {} + | wc -l"),
        ("print all but the first 2", "| tail -n +3"),
        ("prompt me before removing them", "-exec rm -i -- {} +"),
    ],
)
def test_a_step_works_on_the_files_just_found(step, ending):
    command = translate(f"find the .md files in docs and {step}").command
    assert command.startswith("find docs -type f -name '*.md' ")
    assert command.endswith(ending)


@pytest.mark.parametrize(
    "words",
    [
        'find the files that contain "_" and add .old to their names',
        "find the group-writable files and revoke write permission",
        "find the folders in docs and delete the files",
        "find the folders in docs and delete each file",
        "find the folders in docs and delete those files",
    ],
)
def test_a_step_that_may_not_mean_just_what_was_found_gets_no_answer(words):
    assert isinstance(translate(words), NoAnswer)


@pytest.mark.usefixtures("few_patterns")
def test_a_users_pattern_is_verified_too(home):
    folder = home / "ai-cli/patterns"
    folder.mkdir(parents=True)
    (folder / "own.toml").write_text(
        'format = 1\n[[pattern]]\nid = "shelve"\nsay = "shelve {file:file} in {to:folder}"\n'
        'posix = "cp -n {file} {to} && rm {file}"\n'
        '[[pattern]]\nid = "stow"\nsay = "stow the plan"\nexact = "cp -n tmp/plan.md docs/old; rm -r tmp"\n'
    )
    assert translate("shelve a.txt in out").command == "cp -n a.txt out && rm a.txt"
    for words in ("shelve tmp/plan.md in docs/old", "stow the plan"):
        answer = translate(words)
        assert isinstance(answer, NoAnswer)
        assert answer.code in ("clash", "skipped-then-lost")


def test_keeping_the_folders_of_a_path_above_does_not_leave_the_destination(work):
    assert (
        translate("copy ../a.txt to old keeping the folder structure", work / "docs").code == "outside-named"
    )


def test_a_folder_named_a_is_a_name_only_where_it_is_no_article(work):
    (work / "a").mkdir()
    assert translate("create a folder named z and move a into it").command == "mkdir -p z && mv -n a z/"
