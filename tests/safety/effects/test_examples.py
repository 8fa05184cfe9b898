"""Every example in patterns/programs gets its level. They are judged, never run."""

import gzip
import os
import shutil
import subprocess
import tarfile
import tomllib
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest
from ai_cli.patterns import FOLDER

from ai_cli.core.records import Coverage, Place
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.risk import classify

LEVELS = ["low", "medium", "high", "critical"]
IMPLIED = {"beyond": "high", "elevated": "high"} | dict.fromkeys(("changes", "runs", "secret"), "medium")
FILES = ["a.txt", "b.txt", "app.py", "data.json", "run.sh", ".env", "logs/a.log", "logs/b.log"]
FILES += ["src/main.c", "src/util.c"]


def programs():
    tables, files = defaultdict(list), {}
    for path in sorted(Path(FOLDER, "programs").glob("*.toml")):
        for title, table in tomllib.loads(path.read_text()).items():
            tables[title.split()[0]].append(table)
            files[title] = path.stem
    for name, own in tables.items():
        yield pytest.param(name, own, id=f"{files[name]}-{name}")


def stated_levels(spec):
    implied = [level for key, level in IMPLIED.items() if spec.get(key)]
    if "risk" in spec or implied:
        yield spec.get("risk") or max(implied, key=LEVELS.index)
    if spec.get("rehearses"):
        yield "low"
    if spec.get("discards"):
        yield "high"
    for inner in (*spec.get("flags", {}).values(), *spec.get("operands", {}).values(), *spec.get("when", ())):
        if isinstance(inner, dict):
            yield from stated_levels(inner)


def reachable(tables):
    """The levels that a description states, less those below what its mildest command always has."""
    own = [{key: table[key] for key in table.keys() - {"flags", "operands", "when"}} for table in tables]
    floor = min((LEVELS.index(level) for table in own for level in stated_levels(table)), default=0)
    stated = {level for table in tables for level in stated_levels(table)}
    return {level for level in stated if LEVELS.index(level) >= floor}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    root = tmp_path_factory.mktemp("sample")
    project, home = root / "project", root / "home"
    for path in [*(project / name for name in FILES), home / ".bashrc", home / ".ssh/id_rsa"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text\n")
    (project / "empty").mkdir()
    (project / "c.txt.gz").write_bytes(gzip.compress(b"text\n"))
    for name, mode in (("a.tar", "w"), ("a.tar.gz", "w:gz")):
        with tarfile.open(project / name, mode) as archive:
            archive.add(project / "a.txt", "packed.txt")
    with zipfile.ZipFile(project / "a.zip", "w") as archive:
        archive.writestr("packed.txt", "text\n")
    git = [shutil.which("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"]):
        subprocess.run([*git, *words], cwd=project, env={"HOME": str(home)}, check=True)
    (project / "app.py").write_text("changed\n")
    (project / "new.txt").write_text("new\n")
    return Place(str(project), {"HOME": str(home), "PATH": os.defpath})


@pytest.mark.parametrize(("name", "tables"), list(programs()))
def test_examples(name, tables, sample):
    examples = [(level, e) for t in tables for level, listed in t.get("examples", {}).items() for e in listed]
    wrong = []
    for level, command in examples:
        effects = analyse(command, sample, walk_limit=2000)
        verdict = classify(effects, Coverage.FULL, sample, walk_limit=2000)
        if str(verdict.risk) != level:
            wrong.append(f"{command}: {verdict.risk}, not {level} {verdict.reasons}")
        if describe(name) not in [describe(os.path.basename(call.program)) for call in effects.calls]:
            wrong.append(f"{command}: doesn't call {name}")
        assert verdict.reasons or level == "low", command
    wrong += [f"no example for {level}" for level in reachable(tables) - {level for level, _ in examples}]
    assert not wrong, "\n".join(wrong)


def request_commands(table):
    for key, value in table.items():
        if key == "examples":
            yield from value.values()
        for inner in value if isinstance(value, list) else [value]:
            yield from request_commands(inner) if isinstance(inner, dict) else ()


@pytest.mark.slow
def test_what_the_request_patterns_answer_is_described_and_never_refused(sample):
    paths = Path(FOLDER, "requests").rglob("*.toml")
    commands = {command for path in paths for command in request_commands(tomllib.loads(path.read_text()))}
    assert len(commands) > 1000
    wrong = {}
    for command in commands:
        effects = analyse(command, sample._replace(env={**sample.env, "SHELL": "/bin/bash"}), walk_limit=50)
        verdict = classify(effects, Coverage.FULL, sample, walk_limit=50)
        faults = [name for name in effects.unknown_programs if "." not in name]  # but for the user's scripts
        faults += [reason for reason in verdict.reasons if "is given the " in reason or " parse" in reason]
        if faults or str(verdict.risk) == "critical":
            wrong[command] = faults or verdict.reasons
    assert not wrong, "\n".join(f"{command}: {faults}" for command, faults in wrong.items())
