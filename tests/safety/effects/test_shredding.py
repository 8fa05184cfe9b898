"""Commands here are judged, never run."""

import os

import pytest

from ai_cli.core.records import Act
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.changes import survey


@pytest.fixture(autouse=True)
def files(work):
    (work / "keys").mkdir()
    for name in ("a", "keys/b", "keys/c"):
        (work / name).write_text("text\n")
    (work / "link").symlink_to("a")


@pytest.mark.parametrize(
    ("command", "shredded"),
    [
        ("shred a", [("a", Act.WRITE, False)]),
        ("sudo nice shred -zun 3 link", [("a", Act.DELETE, False)]),
        ("srm -r keys", [("keys", Act.DELETE, True)]),
        ("find keys -name b -exec shred --remove {} +", [("keys/b", Act.DELETE, False)]),
        ("find keys -name b | xargs wipe", [("keys/b", Act.DELETE, False)]),
        ("for f in keys/*; do shred $f; done", [("keys/b", Act.WRITE, False), ("keys/c", Act.WRITE, False)]),
        ('shred "keys/$(cat a)"', [("keys", Act.ATTRIBUTES, True)]),
        ("xargs shred < a", [(".", Act.ATTRIBUTES, True)]),
        ("rm a; ssh web shred a; shred keys", []),
    ],
)
def test_names_what_is_shredded(command, shredded, place):
    found = analyse(command, place).shredded
    assert [(os.path.relpath(path, place.cwd), act, tree) for path, act, tree, _ in found] == shredded


def test_foresees_the_removal(place):
    effects = analyse("shred -u a", place)
    assert not effects.unforeseen
    assert [change.kind for change in survey(effects, 100)[0]] == ["deleted"]
