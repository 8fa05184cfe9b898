"""Every shipped pattern's examples, against the whole library, so that none can take another's."""

import glob
import os
import subprocess
import tomllib

import pytest
from ai_cli.patterns import FOLDER

from ai_cli.translation.mapper import examples, loading

REQUESTS = os.path.join(FOLDER, "requests")


def shipped():
    for name in sorted(glob.glob("*/*.toml", root_dir=REQUESTS)):
        if name.endswith(".toml"):
            with open(os.path.join(REQUESTS, name), "rb") as file:
                if "pattern" in tomllib.load(file):
                    yield name


@pytest.fixture(params=shipped())
def patterns(request):
    return [p for p in loading.load().patterns() if p.file == os.path.join(REQUESTS, request.param)]


def test_each_example_gets_its_command_from_its_own_pattern(patterns):
    loaded = loading.load()
    problems = [f"{p.id}: {problem}" for p in patterns for problem in examples.problems(p, loaded)]
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def test_each_pattern_has_an_example_a_category_and_an_explanation():
    incomplete = [
        p.id
        for p in loading.load().patterns()
        if p.ways and not (p.category and any(w.examples for w in p.ways) and all(w.explain for w in p.ways))
    ]
    assert incomplete == []


def test_each_example_command_is_valid_bash():
    ways = (way for pattern in loading.load().patterns() for way in pattern.ways)
    script = "\n".join(command for way in ways for command in way.examples.values())
    syntax_check = subprocess.run(["bash", "-n"], input=script, text=True, capture_output=True)
    assert syntax_check.stderr == ""
