"""The answer in each shell, run for real, does what bash's does."""

import subprocess
from pathlib import Path

import pytest
from other_shells import needs, place_in, run_in_powershell
from scratch import shell

from ai_cli.core.catalog import read_toml
from ai_cli.core.records import Proposal
from ai_cli.run.preview import predict
from ai_cli.safety.effects import analyse
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.mapper import translate

KINDS = {
    request: kind
    for kind, requests in read_toml(str(Path(__file__).with_name("same_effect.toml"))).items()
    for request in requests.splitlines()
}
SET_UP = r"""
mkdir -p src/pkg/__pycache__/__pycache__ docs logs/old drafts build .git
printf 'cat and dog\n\naxb  \na.b\ncatalog of cats\nCat\n' > notes.txt
printf 'carol\nalice\nbob\nalice\n' > names.txt; printf 'bob\ndave\n' > docs/people.txt
printf '10\n9\n-2\n103\n' > numbers.txt; seq 5 > 'my file.txt'; echo odd > "it's [1].txt"
echo 5 > '$cost.txt'
printf '\xef\xbb\xbfcat\r\ncaf\xc3\xa9\r\n' > windows.txt; printf 'caf\xe9 cat\n' > docs/latin.txt
printf 'name,city,score\nann,rome,3\nbo,oslo,4\ncy,rome,5\n' > data.csv
printf 'INFO up 10.0.0.1\nERROR disk\nWARN slow\nerror again\nERROR 10.0.0.2\n' > logs/app.log
echo old > logs/old/first.log; head -c 3000 /dev/zero > logs/big.log; head -c 5000 /dev/zero > build/main.o
echo '# TODO' > src/main.py; echo 'x = 1' > src/pkg/util.py; echo c > src/pkg/__pycache__/util.pyc
echo top > readme.md; echo inner > docs/readme.md; echo guide > docs/guide.md; echo upper > SHOUT.LOG
touch a.tmp keep.tmp src/b.tmp .hidden.tmp PHOTO.JPG; echo kept > .git/gc.log; ln -s notes.txt shortcut.log
touch -d 2020-01-01 logs/old/first.log names.txt; touch -d '10 days ago' logs/big.log
"""


def files_of(folder):
    return {
        str(path.relative_to(folder)): path.readlink()
        if path.is_symlink()
        else path.is_dir() or path.read_bytes()
        for path in folder.rglob("*")
    }


def run_one_by_one(jobs, dialect):
    for folder, command in jobs:
        argv = dialect_of(dialect).argv(command, place_in(folder, dialect).env)
        yield subprocess.run(
            argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
        ).stdout


def staged(top, dialect):
    """For each request, its folder and its answer. Those that only read share a folder."""
    folders = [
        top / f"{dialect}{number * (kind == 'changes')}" for number, kind in enumerate(KINDS.values(), 1)
    ]
    shell("".join(f"cp -a model {name}\n" for name in {folder.name for folder in folders}), top)
    answers = [
        translate(request, place_in(folder, dialect)) for request, folder in zip(KINDS, folders, strict=True)
    ]
    # Where a name is taken, the last option is to skip that file.
    answers = [
        each.options[-1].proposal if getattr(each, "code", "") == "clash" else each for each in answers
    ]
    assert {r: a.reason for r, a in zip(KINDS, answers, strict=True) if not isinstance(a, Proposal)} == {}
    return [(folder, answer.command) for folder, answer in zip(folders, answers, strict=True)]


def effects_of(jobs, outputs):
    """A path counts the same whether it is printed whole or from the working folder, and so do blanks."""
    effects = {}
    for (request, kind), (folder, _), output in zip(KINDS.items(), jobs, outputs, strict=True):
        text = output.replace(f"{folder}/", "").replace(str(folder), "here").replace("./", "")
        lines = [" ".join(line.split()) for line in text.splitlines()]
        effects[request] = (
            files_of(folder) if kind == "changes" else sorted(lines) if kind == "listings" else lines
        )
    return effects


@pytest.fixture
def in_bash(tmp_path):
    (tmp_path / "model").mkdir()
    shell(SET_UP, tmp_path / "model")
    jobs = staged(tmp_path, "bash")
    effects = effects_of(jobs, run_one_by_one(jobs, "bash"))
    idle = [request for request, effect in effects.items() if effect in ([], files_of(tmp_path / "model"))]
    assert len(effects) - len(idle) >= 100
    assert all(request.endswith(("to names.txt", "readme.md to docs")) for request in idle), (
        idle
    )  # overwrites
    return effects


def differences(ours, theirs, jobs):
    def apart(one, other):
        return {k: v for k, v in one.items() if other.get(k) != v} if isinstance(one, dict) else one

    return {
        request: (command, apart(ours[request], theirs[request]), apart(theirs[request], ours[request]))
        for request, (_, command) in zip(KINDS, jobs, strict=True)
        if ours[request] != theirs[request]
    }


@needs("pwsh")
@pytest.mark.slow
def test_powershell_has_the_effect_of_bash_and_it_is_foreseen(tmp_path, in_bash):
    jobs = staged(tmp_path, "pwsh")
    judged = [analyse(command, place_in(folder, "pwsh")) for folder, command in jobs]
    listed = [{change.path for change in predict(effects).changes} for effects in judged]
    outputs = [output for output, _ in run_in_powershell(jobs)]
    assert differences(effects_of(jobs, outputs), in_bash, jobs) == {}

    before, surprises = files_of(tmp_path / "model"), {}
    for kind, (folder, command), effects, paths in zip(KINDS.values(), jobs, judged, listed, strict=True):
        after = files_of(folder)
        changed = {name for name in before | after if before.get(name) != after.get(name)}
        unlisted = {
            name for name in changed if f"{folder}/{name}" not in paths and (after | before)[name] is not True
        }
        if (
            unlisted
            or effects.unforeseen
            or (kind != "changes" and (effects.changes_files or effects.concerns))
        ):
            surprises[command] = unlisted, effects.unforeseen, effects.concerns
    assert surprises == {}


@needs("zsh")
@pytest.mark.slow
def test_zsh_has_the_effect_of_bash(tmp_path, in_bash):
    jobs = staged(tmp_path, "zsh")
    assert differences(effects_of(jobs, run_one_by_one(jobs, "zsh")), in_bash, jobs) == {}
