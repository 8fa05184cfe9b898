"""Secrets stay out of all that a call stores and sends, and still reach its command."""

from pathlib import Path

from agent.replaying import call, run, task
from driving import cli
from model_server import ModelServer

from ai_cli.storage.history import History, Item

REQUESTS = [
    "set the password for bob to S3cretGgg7",
    "set DB_PASSWORD to S3cretLll2 in a.txt",
    "the wifi pass is S3cretBbb2, connect somehow",
    "log in to the db as admin with S3cretXq2 and list tables",
    "zip -P S3cretN4 a.zip a.txt",
    "7z a -pS3cretN5 a.7z a.txt",
    "htpasswd -b f bob S3cretN9",
    "openssl enc -aes-256-cbc -k S3cretO1 -in a.txt -out a.enc",
]


def stored(home):
    return "".join(path.read_text(errors="replace") for path in home.rglob("*") if path.is_file())


def test_requests_and_commands_are_masked_in_the_history():
    history = History(100, print)
    history.add(*(Item(0, "/", line, "", "", None) for line in [*REQUESTS, "tag 3f78685 as v1.2-rc1"]))
    *lines, ordinary = (item.line for item in history.items())
    assert [line.count("__MASKED__") for line in lines] == [1] * len(REQUESTS)
    assert ("S3cret" in str(lines), ordinary) == (False, "tag 3f78685 as v1.2-rc1")


def test_a_password_in_english_reaches_the_command_and_nothing_else(home):
    with ModelServer("echo __MASKED_1__ > t") as server:
        settings = server.settings("ollama") | {"DEBUG": "1"}
        cli("--yes", REQUESTS[0], env=settings, stdin="define('DB_PASSWORD', 'S3cretPiped1');\n")
    assert Path("t").read_text() == "S3cretGgg7\n"
    assert "define('DB_PASSWORD', '__MASKED_2__')" in server.requests[0].text
    assert "password for bob" in stored(home)
    assert "S3cret" not in stored(home) + str(server.requests)


def test_a_broken_description_lets_no_password_into_the_history(home):
    (home / "ai-cli/programs").mkdir(parents=True)
    (home / "ai-cli/programs/mine.toml").write_text("[")
    assert "not valid TOML" in cli("--yes", "!zip -P S3cretN4 a.zip a.txt", env={"DEBUG": "1"}).stderr
    assert "zip -P __MASKED__ a.zip" in stored(home)
    assert "S3cret" not in stored(home)


def test_the_agent_is_shown_no_password_of_a_file_or_a_variable(home, monkeypatch):
    files = {
        "wp-config.php": "define('DB_PASSWORD', '§');",
        "c.php": "'password' => '§'",
        "settings.xml": "<password>§</password>",
        "Dockerfile": "ENV DB_PASSWORD §",
        "main.tf": 'db_password   = "§"',
        "conf.py": 'DB_PASSWORD: str = "§"\ntoken = "("',
        "main.go": 'password := "§"',
        "deploy.yml": "pass: §",
        "texts.json": '"forgot_password": "Mot de passe oublié ?"',
    }
    for number, (name, text) in enumerate(files.items()):
        Path(name).write_text(text.replace("§", f"FAKEb{number}aaaaaa"))
    monkeypatch.setenv("SMTP_PW", "FAKEk1aaaaaa")
    *read, variables = task(*(call("read_file", path=name) for name in files), run("env")).texts
    assert read == [text.replace("§", "__MASKED__") for text in files.values()]
    assert "PATH=" in variables
    assert "FAKE" not in variables + stored(home)
