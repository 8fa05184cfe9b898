"""Commands that reach databases, servers and cloud accounts. They are judged, never run.

The lists in beyond/ are model-written and model-labelled. Only those of high.txt go beyond files.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from own_programs import described

from ai_cli.core.records import Coverage, Place
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.passwords import passwords_in
from ai_cli.safety.risk import classify

BEYOND, FILES_ONLY = ("high", True), ("medium", False)


@pytest.fixture
def judge(work, home):
    (work / "docs").mkdir()
    for name in ("a.txt", ".env", "docs/d.md"):
        (work / name).write_text("text\n")

    def judge(command, shell="bash"):
        path = os.environ["PATH"] if shell == "pwsh" else os.defpath
        place = Place(str(work), {"HOME": str(home), "PATH": path}, shell)
        effects = analyse(command, place, 300)
        return str(classify(effects, Coverage.FULL, place, 300).risk), bool(effects.beyond_files)

    return judge


@pytest.mark.parametrize("level", ["low", "medium", "high"])
def test_each_command_gets_its_level_and_label(level, judge):
    commands = Path(__file__).with_name("beyond").joinpath(f"{level}.txt").read_text().splitlines()
    verdicts = {command: judge(command) for command in commands}
    assert {c: verdict for c, verdict in verdicts.items() if verdict != (level, level == "high")} == {}


def test_the_reason_names_the_verb(place):
    verdict = classify(analyse("npm run db:reset", place), Coverage.FULL, place)
    assert verdict.reasons[0] == 'npm run db:reset may destroy data or resources, going by the word "reset"'


def test_a_migration_may_change_files_too_so_they_are_saved(place):
    assert analyse("alembic downgrade base", place).changes_files


SCRIPTS = {
    "fresh": "prisma migrate reset --force",
    "again": "npm run lint && npm run fresh",
    "prelaunch": "./scripts/drop_db.sh",
    "launch": "node server.js",
    "orm": "prisma",
    "stop": "docker compose down -v",
    "start": "node server.js",
    "build": "rm -rf dist docs && tsc",
    "lint": "eslint .",
    "deploy": "echo nothing",
    "loop": "npm run loop; sh -c 'npm run loop'; npm run loop -- x",
    "broken": "if (",
    "tidy": "rm -rf ~",
    "odd": 7,
    "all": "run-s lint fresh",
    "both": "concurrently 'npm:lint' 'npm:fresh'",
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm run fresh", BEYOND),
        ("yarn fresh", BEYOND),
        ("pnpm run again", BEYOND),
        ("bun run fresh", BEYOND),
        ("node --run fresh", BEYOND),
        ("cd docs && npm run fresh", BEYOND),
        ("npm run launch", BEYOND),
        ("npm run orm -- db push", BEYOND),
        ("npm stop", BEYOND),
        ("npm run all", BEYOND),
        ("npm run both", BEYOND),
        ("npm run deploy", BEYOND),
        ("npm run $(cat a.txt)", BEYOND),
        ("npm run tidy", ("critical", False)),
        ("npm start", FILES_ONLY),
        ("npm run orm -- generate", FILES_ONLY),
        ("npm run build", FILES_ONLY),
        ("npm run loop", FILES_ONLY),
        ("npm run broken", FILES_ONLY),
        ("npm run odd", FILES_ONLY),
        ("npm run missing", FILES_ONLY),
    ],
)
def test_a_script_of_package_json_is_read_and_only_raises(command, expected, judge, work):
    (work / "package.json").write_text(json.dumps({"scripts": SCRIPTS}))
    assert judge(command) == expected


def test_a_scripts_commands_predict_nothing(place, work):
    (work / "package.json").write_text(json.dumps({"scripts": {"build": "rm -rf dist; touch a"}}))
    effects = analyse("npm run build", place)
    assert (effects.targets, effects.programs) == ((), ("npm",))


@pytest.mark.parametrize("text", ["", "[]", '{"scripts": 3}', '{"scripts": [[1, 2]]}', "[" * 5000, "\0"])
def test_a_broken_package_json_is_passed_over(text, judge, work):
    (work / "package.json").write_text(text)
    assert judge("npm run build") == FILES_ONLY


def test_a_pipe_named_package_json_is_not_opened(judge, work):
    os.mkfifo(work / "package.json")
    assert judge("npm run build") == FILES_ONLY


MAKEFILE = """\
COMPOSE := docker compose
OUT =
.PHONY: all
all: app
app: main.c
\t$(CC) -o $@ $<
clean:
\t-rm -rf $(OUT)/* build
fresh: clean halt  # start again
\t@echo done
halt:
\t@$(COMPOSE) down \\
\t  -v
again:
\t$(MAKE) fresh
"""
JUSTFILE = """\
db := "shop"
build:
    cargo build
fresh name="x": build
    dropdb {{db}}
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make", FILES_ONLY),
        ("make clean", FILES_ONLY),
        ("make halt", BEYOND),
        ("make app fresh", BEYOND),
        ("make again", BEYOND),
        ("make -C docs fresh", FILES_ONLY),
        ("cd docs; make -f ../Makefile fresh", BEYOND),
        ("just", FILES_ONLY),
        ("just fresh", BEYOND),
        ("composer fresh", BEYOND),
        ("composer run check", FILES_ONLY),
    ],
)
def test_the_tasks_of_other_tools_are_read(command, expected, judge, work):
    (work / "Makefile").write_text(MAKEFILE)
    (work / "justfile").write_text(JUSTFILE)
    scripts = {"fresh": ["@check", "@php artisan migrate:fresh"], "check": "phpstan"}
    (work / "composer.json").write_text(json.dumps({"scripts": scripts}))
    assert judge(command) == expected


def test_a_program_that_only_has_a_windows_name_is_watched(judge, work):
    shutil.copy(shutil.which("true"), work / "native.exe")
    (work / "setup.exe").write_bytes(b"MZ")
    assert judge("./native.exe") == judge("gcc -o a.exe a.c && ./a.exe") == FILES_ONLY
    assert judge("./setup.exe") == BEYOND


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
@pytest.mark.parametrize("on_windows", [False, True])
def test_powershell_goes_by_the_same_words(on_windows, judge, monkeypatch):
    monkeypatch.setattr("ai_cli.safety.effects.powershell.native.IS_WINDOWS", on_windows)
    expected = {
        "npm run db:reset; alembic history": BEYOND,
        "./Deploy-Site.ps1 -Stage prod": BEYOND,
        "& ./scripts/setup.ps1 -DropDatabase": BEYOND,
        "Remove-AzResourceGroup -Name shop -Force": BEYOND,
        "Invoke-Sqlcmd -Query 'DROP TABLE users'": BEYOND,
        "heroku pg:reset": BEYOND,
        "dropdb shop": BEYOND,
        "./build.ps1 -Configuration Release": FILES_ONLY,
        "heroku apps": ("low", False),
    }
    assert {command: judge(command, "pwsh") for command in expected} == expected


def test_a_users_description_takes_the_place_of_a_replaceable_one(judge):
    with described('[flyctl]\nabout = "is my own"\nrisk = "low"\noperands = { "WORD..." = "a word" }'):
        assert judge("flyctl launch") == ("low", False)
        assert judge("heroku create") == BEYOND


@pytest.mark.parametrize(
    "command",
    [
        "mysql -u root -phunter2 shop",
        "mysqladmin password hunter2",
        "redis-cli -a hunter2 ping",
        "redis-cli auth hunter2",
        "mongodump -p hunter2",
        "sqlcmd -U sa -P hunter2",
        "sqlplus app/hunter2@db",
        "sshpass -p hunter2 ssh web",
        "lftp -u ann,hunter2 web",
        "curl -u ann:hunter2 example.com",
        "http -a ann:hunter2 example.com",
        "wget --password hunter2 example.com",
        "docker login -u ann -p hunter2",
        "echo hunter2 | docker login --password-stdin",
        "az login -u ann -p hunter2",
        "kubectl create secret generic db --from-literal=pw=hunter2",
        "gh secret set PW -b hunter2",
        "aws configure set aws_secret_access_key hunter2",
        "cargo login hunter2",
        "vault login hunter2",
        "mount -t cifs -o user=ann,password=hunter2,ro //web/a /mnt",
        "rabbitmqctl add_user ann hunter2",
    ],
)
def test_the_tools_passwords_are_marked(command):
    assert list(passwords_in(command)) == ["hunter2"]


def test_a_config_maps_value_is_no_password():
    assert passwords_in("kubectl create configmap app --from-literal=mode=fast") == []
