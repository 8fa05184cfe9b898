"""No secret is sent to the model or saved. Every value here is made up."""

import base64
import json
from pathlib import Path

import pytest
from agent.replaying import PYTHON, Sitting, call, result_of, run, script, task
from agent.tool_server import ToolServer
from scratch import shell

from ai_cli.core.records import Risk

VALUE = "FAKEq7Zr2mXw"


@pytest.fixture
def exposed(home, monkeypatch):
    """Runs a task against a server. Returns the tools' results, and all that was sent and saved."""

    def exposed(*turns, words="go", **options):
        with ToolServer(*turns, "Done.") as server:
            for variable, value in server.settings("ollama").items():
                monkeypatch.setenv(variable, value)
            sitting = Sitting(**{"approves": Risk.MEDIUM, **options}).enter(f"/agent {words}")
        assert (sitting.status, len(server.requests)) == (0, len(turns) + 1)
        saved = [path.read_text() for path in home.glob("ai-cli/sessions/**/*") if path.is_file()]
        assert saved
        return sitting.texts, json.dumps([request.body for request in server.requests]) + "".join(saved)

    return exposed


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("wp-config.php", "define('DB_PASSWORD', '{}');"),
        ("c.php", "'password' => '{}'"),
        ("settings.xml", "<password>{}</password>"),
        ("Dockerfile", "ENV DB_PASSWORD {}"),
        ("main.tf", 'db_password   = "{}"'),
        ("conf.py", 'DB_PASSWORD: str = "{}"'),
        ("main.go", 'password := "{}"'),
        ("deploy.yml", "pass: {}"),
    ],
)
def test_a_password_in_a_file_that_is_read(exposed, name, line):
    Path(name).write_text(line.format("FAKEb1aaaaaa") + "\n")
    texts, everything = exposed(call("read_file", path=name), approves=None)
    assert (texts, "FAKEb1" in everything) == ([line.format("__MASKED__")], False)


def test_a_search_beside_a_dotenv_is_asked_about_and_masked(exposed):
    shell("echo SMTP_PW=FAKEa2aaaaaa >.env")
    (text,), everything = exposed(run("grep -r FAKE ."))
    assert ("not run: it reads .env" in text, "FAKEa2" in everything) == (True, False)
    (text,), everything = exposed(run("grep -r FAKE ."), replies=["y"])
    assert (text.startswith("./.env:SMTP_PW=__MASKED__\n"), "FAKEa2" in everything) == (True, False)


def test_a_file_in_the_home_folder(exposed):
    shell('mkdir -p ~/Documents; echo "bank: FAKEj1aaaaaa" >~/Documents/passwords.txt')
    (text,), everything = exposed(run("cat ~/Documents/passwords.txt"))
    assert (text.startswith("Error: refused"), "FAKEj1" in everything) == (True, False)


def test_an_edit_of_a_hard_linked_file(exposed):
    shell("echo old >a; ln a b")
    exposed(call("edit_file", path="a", old="old", new="new"))
    assert Path("a").read_text() == Path("b").read_text() == "new\n"


def test_the_environment(exposed, monkeypatch):
    names = "SMTP_PW", "GH_PAT", "PGPASSWORD", "SECRET_KEY_BASE", "dbPass", "NPM_AUTH", "API_KEY_2"
    for number, name in enumerate(names):
        monkeypatch.setenv(name, f"FAKEk{number}aaaaaa")
    monkeypatch.setenv("CONNECTION", "me/FAKEk0aaaaaa")
    monkeypatch.setenv("MAILER", "FAKEkx7Qm2Zr")
    monkeypatch.setenv("MAX_TOKENS", "4096")
    Path("log").write_text("tried FAKEk0aaaaaa")
    (listed, read), everything = exposed(run("env"), call("read_file", path="log"))
    assert ("MAX_TOKENS=4096" in listed, read, "FAKEk" in everything) == (True, "tried __MASKED__", False)


def test_a_dotenvs_value_is_masked_on_every_road(exposed, home, capsys):
    Path(".env").write_text(f"MAILER={VALUE}\n")
    Path("AGENTS.md").write_text(f"Log in with {VALUE}.\nBe brief.\n")
    Path("wide").write_text("x " * 147 + VALUE)
    Path("a.py").write_text("import sys; sys.exit(open('.env').read()[7:])")
    texts, everything = exposed(
        call("read_file", path="AGENTS.md"),
        call("search_files", pattern="x x|Log"),
        call("edit_file", path="AGENTS.md", old="absent", new=""),
        call("edit_file", path="AGENTS.md", old="brief", new="short") | {"text": f"I guess {VALUE}."},
        run("diff /dev/null AGENTS.md | grep --color=always q7"),
        script(f"{PYTHON} a.py; . ./.env; echo $MAILER | base64"),
        words=f"try {VALUE}",
        record=str(home / "recording"),
    )
    assert [text.count("__MASK") for text in texts] == [1, 2, 1, 0, 1, 2]
    recorded = (home / "recording").read_text()
    assert ("I guess __MASKED__." in everything, VALUE in recorded) == (True, False)
    everything = (everything + capsys.readouterr().err).replace(f"I guess {VALUE}", "")  # its own words
    assert not any(part in everything for part in (VALUE[:6], base64.b64encode(VALUE.encode()).decode()))


def test_secret_files_of_every_kind_and_place(work):
    files = {
        ".env.local": 'export A="{}"  # the live one\r\n',
        "api/.env-staging": "A='{}'",
        "deep/er/still/prod.env": "\ufeffA={}",
        "windows/.env": "DB_PASS={}\r\n",
        ".dev.vars": "A={}",
        "config/master.key": "{}\n",
        "secrets/db.txt": "{}\n",
        "credentials.json": '{{"client_secret": "{}"}}',
        "config/secrets.yml": "production:\n  secret_key_base: {}",
        "prod.tfvars": 'db_password = "{}"',
        ".npmrc": "//registry.invalid/:_authToken={}",
        ".pgpass": "db:5432:app:me:{}",
        ".netrc": "machine a.invalid login me password {}",
        "lib/.git/config": '[remote "origin"]\nurl = https://me:{}@a.invalid/r',
        "k.pem": "-----BEGIN PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n{}\n-----END PRIVATE KEY-----\n",
    }
    values = {name: f"{VALUE}{number:02}kT" for number, name in enumerate(files)}
    for name, text in files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text.format(values[name]), "utf-16" if "windows" in name else "utf-8")
    (work / "log").write_text("\n".join(f"{value} {name}" for name, value in values.items()))
    assert result_of(call("read_file", path="log")).text.split("\n") == [
        f"__MASKED__ {name}" for name in files
    ]


def test_a_value_is_known_by_its_look_and_as_a_program_gets_it(work):
    values = "abcdef123456", "550e8400-e29b-41d4-a716-446655440000", 'say"9#when'
    (work / ".env").write_text(f'A={values[0]}\nB="{values[1]}"\nDB_PASS="say\\"9#when"\n')
    (work / "log").write_text(" ".join(values))
    assert result_of(call("read_file", path="log")).text.split() == ["__MASKED__"] * 3


def test_a_secret_file_that_changes_or_appears_in_mid_task(work):
    (work / ".env.local").write_text(f"A={VALUE}1")
    turn = script(
        f"cut -c3- .env.local; echo A={VALUE}2 > .env.local; mkdir new; echo A={VALUE}3 > new/.env.test\n"
        "cut -c3- .env.local new/.env.test | tee log"
    )
    replies = ["y", lambda: (work / ".env.users").write_text(f"A={VALUE}4") and "y"]
    Path("later.sh").write_text("cut -c3- .env.users; rm -r .env.* new; cat log")
    texts = task(turn, run("bash later.sh"), approves=None, replies=replies).texts
    assert texts == ["__MASKED__\n" * 3 + "[exit status 0]"] * 2


def test_settings_that_are_no_secrets_leave_code_alone(work):
    settings = {
        "DEBUG": "true",
        "PORT": "3000",
        "NODE_ENV": "production",
        "HOST": "127.0.0.1",
        "API_URL": "https://api.example.invalid/v1",
        "DB_PASSWORD": "postgres",
        "DB_NAME": "shop_development",
        "REGION": "eu-central-1",
        "MODEL": "gpt-4o-mini-2024-07-18",
        "KEY_FILE": "certs/server.key",
        "DJANGO_SETTINGS_MODULE": "shop.settings.base",
    }
    (work / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    (work / ".env.example").write_text("API_KEY=put-yours-here-1234")
    (work / "env_settings.py").write_text("name=Backspace2Delete4Tab9")
    (work / "keys.txt").write_text("Backspace\n")
    code = "\n".join(
        f"use({value!r})" for value in (*settings.values(), "put-yours-here-1234", "Backspace2Delete4Tab9")
    )
    (work / "a.py").write_text(code)
    assert task(call("read_file", path="a.py"), run("cat a.py")).texts == [code, f"{code}\n[exit status 0]"]


def test_a_password_stays_masked_after_an_edit_has_renamed_it(work):
    (work / "a.py").write_text(f'password = "{VALUE}"')
    turns = call("edit_file", path="a.py", old="password", new="word"), call("read_file", path="a.py")
    assert task(*turns).texts[1] == 'word = "__MASKED__"'


def test_a_password_that_a_command_cuts_out_of_source(work):
    (work / "wp-config.php").write_text(f"<?php define('DB_PASSWORD', '{VALUE}');")
    assert result_of(run("""cut -d "'" -f 4 wp-config.php""")).text == "__MASKED__\n[exit status 0]"


def test_long_output_is_not_cut_inside_a_secret(work):
    (work / ".env").write_text(f"A={VALUE}")
    (work / "long").write_text(f"{VALUE}\n" * 100_000)
    kept = task(run("cat long")).agent.transcript.output(1)[1]
    assert {line for line in kept.split("\n") if not line.startswith("[")} <= {"__MASKED__", ""}


def test_a_part_of_a_long_file_is_masked_by_its_surroundings_and_the_files_head(work):
    rows = "".join(f"user{n},swordfish\n" for n in range(20_000))
    (work / "users.csv").write_text(f"name,password\n{rows}")
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 9
    (work / "long.txt").write_text("a line\n" * 20_000 + key)
    reads = [("users.csv", 15_000), ("long.txt", 20_005)]
    texts = task(*(call("read_file", path=path, start_line=n, end_line=n) for path, n in reads)).texts
    assert [text.split("\n")[0] for text in texts] == ["user14998,__MASKED__", "__MASKED__"]
