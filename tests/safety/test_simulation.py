"""The simulated disk is compared with what bash really leaves."""

import os
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from ai_cli.core.records import Place
from ai_cli.safety.simulation import simulate

FILES = ["a.txt", "b.txt", "b.txt.gz", "p/a.txt", "p/A B.txt", "p/.h", "p/s/a.txt", "p/s/c.md", "out/a.txt"]
FILES += ["out/s/c.md", "out/a.txt.~1~"]


@pytest.fixture
def place(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    with tarfile.open(tmp_path / "t.tar", "w") as archive:
        archive.add(tmp_path / "p/a.txt", "a.txt")
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.writestr("a.txt", "zipped")
    return Place(str(tmp_path.resolve()), {"PATH": os.environ["PATH"], "HOME": str(tmp_path)})


def _pairs(pairs, place):
    return sorted(" > ".join(os.path.relpath(path, place.cwd) for path in pair) for pair in pairs)


@pytest.mark.parametrize(
    ("command", "skipped"),
    [
        ("cp -n a.txt b.txt out", ["a.txt > out/a.txt"]),
        ("cp -Rn p/. out/", ["p/a.txt > out/a.txt", "p/s/c.md > out/s/c.md"]),
        ("mv -n p/s out/", ["p/s > out/s"]),
        ("mkdir n && mv -n a.txt p/a.txt n", ["p/a.txt > n/a.txt"]),
        ("find p -name '*.md' -exec mv -n -t out/s {} +", ["p/s/c.md > out/s/c.md"]),
        ("find p -name '*.md' -print0 | xargs -0 cp -n -t out/s", ["p/s/c.md > out/s/c.md"]),
        ("""find a.txt -exec sh -c 'mv -n -- "$1" "b${1#a}"' _ {} \\;""", ["a.txt > b.txt"]),
        ("rsync -a --ignore-existing --exclude=s p/ out/", ["p/a.txt > out/a.txt"]),
        ("tar -xkf t.tar", ["t.tar/a.txt > a.txt"]),
        ("unzip -n z.zip -d out", ["z.zip/a.txt > out/a.txt"]),
        ("gzip a.txt b.txt", ["b.txt > b.txt.gz"]),
        ("cp --backup=numbered a.txt out", []),
    ],
)
def test_skipped_files_are_listed(place, command, skipped):
    simulation = simulate([command], place)
    assert _pairs(simulation.skipped, place) == skipped
    assert simulation.is_complete


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="needs GNU tools")
@pytest.mark.parametrize(
    "commands",
    [
        ["cp --backup=numbered a.txt p/a.txt out", "mv --backup=numbered p/s out"],
        ["mv -b a.txt p", "cp -b b.txt out/a.txt", "cp -S .old b.txt p/.h"],
        ["mkdir -p n && find p -type f -exec cp -n --parents -t n {} +", "cd n", "rm p/a.txt"],
        ["""find p -type f -exec sh -c 'mv -n -- "$1" "${1%/*}/"x_"${1##*/}"' _ {} \\;"""],
        ["""find p -name '* *' -exec bash -c 'n=${1##*/}; mv -nT -- "$1" "${1%/*}/${n// /_}"' _ {} \\;"""],
        [
            """find p -type f -exec sh -c 'new="${1%/*}/$(printf %s "${1##*/}" | tr A-Z a-z)"; """
            """[ "$new" = "$1" ] || mv -n -- "$1" "$new"' _ {} \\;""",
            "mv p q",
        ],
        ["rsync -a --exclude=c.md p n", "rsync -a --delete p/ out", "rsync -a --remove-source-files p/s/ m"],
    ],
)
def test_the_disk_is_as_bash_leaves_it(place, commands):
    if "rsync" in commands[0] and not shutil.which("rsync"):
        pytest.skip("needs rsync")
    simulation = simulate(commands, place)
    expected = {
        path: os.path.relpath(entry.origin, place.cwd)
        for path, entry in simulation.disk.walk(place.cwd)
        if entry.kind == "file" and not path.endswith((".tar", ".zip"))
    }
    subprocess.run(["bash", "-c", " && ".join(commands)], cwd=place.cwd, env=place.env, check=True)
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(place.cwd) for name in names]
    assert expected == {path: _text(path) for path in paths if not path.endswith((".tar", ".zip"))}
    assert simulation.is_complete


def _text(path):
    with open(path) as file:
        return file.read()


def test_extending_leaves_the_earlier_state_alone(place):
    first = simulate(["mkdir n", "cd n"], place)
    second = first.then("mv ../a.txt .")
    assert second.cwd == f"{place.cwd}/n"
    assert second.disk.kind(f"{place.cwd}/n/a.txt") == "file"
    assert first.disk.kind(f"{place.cwd}/n/a.txt") is None
    assert {target.path for target in second.effects.targets} == {
        f"{place.cwd}/a.txt",
        f"{place.cwd}/n/a.txt",
    }


@pytest.mark.parametrize(
    "command", ["./copy.sh", "cp -n $(cat list) out", "find p -exec grep -q x {} \\; -exec cp {} out \\;"]
)
def test_what_cannot_be_followed_is_incomplete(place, command):
    assert not simulate([command], place).is_complete


def test_the_walk_is_bounded(place):
    assert not simulate(["find . -type f -exec cp -n -t out {} +"], place, walk_limit=3).is_complete
