import os
from pathlib import Path

import pytest
from driving import cli

from ai_cli import config
from ai_cli.core.errors import UsageError
from ai_cli.core.records import Place


def load(trusted=True, **env):
    warnings = []
    return config.load(Place(os.getcwd(), env), lambda names: trusted, warnings.append), warnings


def write_config(text):
    path = Path(config.config_path())
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())


def test_the_environment_beats_dotenv_which_beats_the_config_file():
    write_config('\ufeffversion = 1\r\nhistory_size = 1\r\nOLLAMA_MODEL = "file"\r\nAI_CLI_WATCH = false\r\n')
    Path(".env").write_text("HISTORY_SIZE=2\nOLLAMA_MODEL=dotenv\n")
    settings, _ = load(HISTORY_SIZE="3")
    assert (settings.history_size, settings.ollama_model, settings.watch) == (3, "dotenv", False)
    assert load(trusted=False)[0].ollama_model == "file"


def test_flags_beat_the_environment():
    shown = cli(
        "--backend", "openai", "--model", "flag", "/model", env={"OPENAI_MODEL": "env", "GEMINI_API_KEY": "k"}
    )
    assert shown.stdout == "model: openai, flag\n"


@pytest.mark.parametrize(
    "content",
    [
        b"SAFETY_LEVEL=high\r\nA=b\r\n",
        b"\xef\xbb\xbfSAFETY_LEVEL=high",
        b"export SAFETY_LEVEL='high'\n",
        b'# caf\xe9\n\n  SAFETY_LEVEL = "HIGH"  # why\n',
        b"LEVEL=high\nSAFETY_LEVEL=${LEVEL}\nDEBUG=express:*\nHISTORY_SIZE=\nnot a setting\n",
    ],
)
def test_a_dotenv_as_people_save_it(content):
    Path(".env").write_bytes(content)
    settings, warnings = load()
    assert (settings.safety_level, settings.debug, warnings) == ("high", False, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [("SAFETY_LEVEL=low".encode("utf-16"), "not UTF-8"), (b'SAFETY_LEVEL="low', "close its quotes")],
)
def test_a_dotenv_that_cannot_be_read_is_named(content, cause):
    Path(".env").write_bytes(content)
    settings, (warning,) = load()
    assert (settings.safety_level, cause in warning) == ("medium", True)


def test_a_folder_named_dotenv_is_no_error():
    os.mkdir(".env")
    assert load()[1] == []


def test_a_dotenv_counts_only_once_trusted_and_never_reaches_a_command(work):
    Path(".env").write_text("SAFETY_LEVEL=low\nDB=real\nAI_CLI_HOME=moved\n")
    echo = ("--command", 'echo "$DB$SAFETY_LEVEL$AI_CLI_HOME"')
    del os.environ["AI_CLI_HOME"]
    untrusted = cli(*echo)
    assert (untrusted.returncode, untrusted.stderr.count("ignored .env")) == (126, 1)
    cli("trust")
    assert cli(*echo).stdout == "\n"
    assert Path("moved/history.db").exists()
    cli("untrust")
    assert cli(*echo).returncode == 126


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("SAFETY_LEVEL", "hgih"),
        ("HISTORY_SIZE", "-1"),
        ("AI_CLI_BACKUP_QUOTA", "lots"),
        ("AI_CLI_WATCH", "of"),
    ],
)
def test_a_typo_in_a_value_is_named(name, text):
    with pytest.raises(UsageError, match=f"{name} is '{text}' in the environment; it takes"):
        load(**{name: text})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("safty_level = 'low'", "did you mean SAFETY_LEVEL"),
        ("x = ", "not valid TOML"),
        ("version = 2", "version"),
    ],
)
def test_a_fault_in_the_config_file_is_named(text, cause):
    write_config(text)
    with pytest.raises(UsageError, match=cause):
        load()


@pytest.mark.parametrize(
    ("text", "size"), [("5GB", 5 << 30), ("1.5 m", 3 << 19), ("2GiB", 2 << 30), ("10", 10)]
)
def test_sizes(text, size):
    assert load(AI_CLI_BACKUP_QUOTA=text)[0].backup_quota == size


def test_the_mode_follows_the_back_ends():
    assert load()[0].mode == "fallback"
    settings, _ = load(OLLAMA_HOST="box:1", OPENAI_API_KEY="k")
    assert (settings.mode, settings.backend.name, settings.backend.url) == ("llm", "ollama", "box:1")


def test_debug_keeps_a_log_and_config_shows_no_key(home):
    cli("--dry-run", "show all files", env={"DEBUG": "1"})
    assert "source: pattern" in (home / "ai-cli/debug.log").read_text()
    assert "hush" not in cli("/config", env={"GEMINI_API_KEY": "hush"}).stdout


def test_the_example_dotenv_names_every_setting():
    from ai_cli.config.settings import SETTINGS

    example = (Path(__file__).parents[1] / ".env.example").read_text()
    assert [name for name in SETTINGS if name not in example] == []
