"""Judging files by the folder gives what judging each by itself does, and looks at each at most once."""

import os
import random
import subprocess
from collections import Counter

import pytest

from ai_cli import api
from ai_cli.core.records import Act, Coverage, Place, Risk, Target
from ai_cli.safety.effects import analyse, secret_files
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.handlers import find
from ai_cli.safety.effects.real_files import one_look
from ai_cli.safety.risk import classify
from ai_cli.safety.risk.places import Places
from ai_cli.safety.simulation import simulate

TESTS = (
    "-name '*.log'", "-iname '*.LOG'", "-type f", "! -name '*.txt'", "-size +1k", "-empty", "-path '*/b/*'",
    "! -path '*1.l*'", r"\( -name '*.txt' -o -name 'f1*' \)", "-mindepth 2", "-regex '.*1.*'",
    "-name b -prune -o", "-name '*.txt' ,",
)  # fmt: skip
ACTIONS = (
    "-delete", "-print -delete", "-execdir rm {} +", "| xargs rm", "-exec chmod 600 {} +", "-exec cat {} +",
    "-exec mv -n -t c {} +", "-exec mv -b -t c {} +", r"-exec grep -q x {} \; -delete",
)  # fmt: skip
OTHERS = (
    "rm -r a/*", "rm -i a/b/*", "mv a/* a/b/* c", "mv a z", "cp -r a/b z", "chmod -R 700 a", "touch a/*",
    "rm -rf a", "rm link/* a/*", "test -f q && rm a/b/f*",
)  # fmt: skip


@pytest.fixture
def tree(work):
    for folder, numbers in (("a", range(24)), ("a/b", range(20, 44)), ("c", (3, 30))):
        (work / folder).mkdir()
        for number in numbers:
            (work / f"{folder}/f{number}.{('log', 'txt')[number % 2]}").write_text("x" * (number % 3 * 900))
    (work / "a/b/id_rsa").write_text("key")
    (work / "a/f3.txt~").write_text("backup")
    (work / "a/folder.log").mkdir()
    (work / "a/link.log").symlink_to("b")
    (work / "link").symlink_to("a")
    os.link(work / "a/f8.log", work / "twin")


def judged(command):
    effects, events = analyse(command, Place.here()), simulate([command], Place.here()).last.events
    return (
        effects._replace(targets=Counter(effects.targets), steps=Counter(effects.steps)),
        classify(effects, Coverage.FULL, Place.here()),
        Counter(event._replace(position=0) for event in events),
    )


def test_by_the_folder_or_one_by_one_the_judgement_is_the_same(tree, monkeypatch):
    pick = random.Random(0)

    def search():
        return f"find a {' '.join(pick.sample(TESTS, pick.randint(0, 2)))} {pick.choice(ACTIONS)}"

    commands = [*OTHERS, *(search() for _ in range(25)), *(f"{first}; {search()}" for first in OTHERS)]
    together = list(map(judged, commands))
    monkeypatch.setattr(Disk, "irregular_among", lambda disk, folder, names: set(names))
    monkeypatch.setattr(Disk, "regular_among", lambda disk, folder, names: set())
    monkeypatch.setattr(Disk, "_plain_folder", lambda disk, word: None)
    monkeypatch.setattr(Places, "worth_weighing", lambda places, targets: targets)
    for command, found in zip(commands, together, strict=True):
        assert found == judged(command), command


@pytest.mark.parametrize(
    "action", ["rm -f {}", "chmod 600 {}", "mv {} c", "mv -n {} c/", "mv {} new", "cp {} c"]
)
def test_a_command_for_each_of_many_files_hits_what_it_does_for_few(action, tree, monkeypatch):
    few = api.assess(command := rf"find a -type f -exec {action} \;")
    monkeypatch.setattr(find, "_MOST_FOLLOWED", 0)
    assert api.assess(command) == few


def test_a_change_that_the_walk_cannot_follow_to_its_end_is_high(tree, monkeypatch):
    monkeypatch.setattr("ai_cli.safety.effects.WALK_LIMIT", 10)
    command, place = "find a -type f -exec chmod 600 {} +", Place.here()
    risks = [classify(analyse(command, place, limit), Coverage.FULL, place).risk for limit in (1000, 10)]
    assert risks == [Risk.MEDIUM, Risk.HIGH]


@pytest.mark.parametrize("command", ["grep -r key .", "find . -type f -exec cat {} +", "find . | xargs cat"])
def test_a_reader_is_seen_to_meet_a_key_behind_very_many_files(command, tree, work):
    with one_look() as files:
        files.listing(f"{work}/a").names.extend(f"{number}.txt" for number in range(31_000))
        assert "a/b/id_rsa" in " ".join(api.assess(command).reasons)


@pytest.mark.parametrize("act", [Act.DELETE, Act.MOVE, Act.WRITE, Act.ATTRIBUTES])
def test_no_weighty_file_is_lost_among_ordinary_ones(act):
    places = Places(Place("/home/me/work", {"HOME": "/home/me"}), local=False)
    names = [*secret_files._SECRET_NAMES, *secret_files.KEY_FOLDERS, "a.txt", "me", "etc", "passwd", ".git"]
    names += [".bashrc", "fish", "x.pem", "prod.env", "id_rsa", "secrets.yml", "config.json", "hosts.yml"]
    folders = ["", "/home", "/etc", "/srv/x", "/home/me", "/home/me/work", "/home/me/work/.git"]
    folders += [f"/home/me/{name}" for name in (".config", ".config/gh", ".config/gcloud", ".docker", ".ssh")]
    targets = [Target(f"{folder}/{name}", act) for folder in folders for name in names]
    kept = set(places.worth_weighing(targets))
    assert kept.issuperset(filter(places.weigh, targets))
    assert Target("/home/me/work/a.txt", act) not in kept


@pytest.mark.parametrize(
    "command", ["find a -name '*.log' -delete", "find a -type f | xargs rm", "rm -rf a", "rm a/*.* a/b/*"]
)
def test_a_verdict_lists_each_folder_once_and_few_files_are_looked_at_twice(command, tree, work, monkeypatch):
    looks, lstat, scandir = Counter(), os.lstat, os.scandir
    monkeypatch.setattr(os, "lstat", lambda path, **how: looks.update([str(path)]) or lstat(path, **how))
    monkeypatch.setattr(os, "scandir", lambda path: looks.update([str(path)]) or scandir(path))
    changed = {change.path for change in api.assess(command).changes}
    assert {f"{work}/a/f2.log", f"{work}/a/b/f42.log"} <= changed
    assert looks[f"{work}/a/"] == looks[f"{work}/a/b/"] == 1
    assert sum(looks[path] > 1 for path in changed if "/f" in path[len(str(work)) :]) < len(changed) / 3


@pytest.mark.parametrize("mode", ["644", "0700", "go-w", "a+rX", "u=rw,go=", "ug+x-r", "a-x,a+X"])
def test_chmod_is_predicted_to_change_the_files_that_it_does(mode, work):
    paths = [work / f"{bits:o}" for bits in (0o600, 0o644, 0o664, 0o700, 0o755, 0o111, 0o330)]
    for path in paths:
        path.touch()
        path.chmod(int(path.name, 8))
    predicted = {change.path for change in api.assess(f"chmod {mode} *").changes}
    subprocess.run(["chmod", mode, *paths], check=True)
    assert predicted == {str(path) for path in paths if path.stat().st_mode & 0o777 != int(path.name, 8)}
