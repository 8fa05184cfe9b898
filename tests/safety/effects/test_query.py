"""`ai-cli query` at the gate, at the prompt and in a model's reply."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from driving import Journalled
from scratch import changed_files, picture
from terminal_driver import PROMPT, Terminal

from ai_cli.core.locations import own_command, own_program
from ai_cli.core.records import Coverage, Proposal, Risk
from ai_cli.pipeline.critical import critical_warning, stays_in_own_folder
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.explain import explain
from ai_cli.safety.risk import classify
from ai_cli.safety.verify import Step, hazards
from ai_cli.shell.hooks.typed import typed_lines
from ai_cli.translation.generator import prompt
from ai_cli.translation.generator.validation import problems
from ai_cli.translation.intent.queries import as_command

SELECT = """query "SELECT * FROM 'a.csv' WHERE n < 2" """


@pytest.fixture(autouse=True)
def files(work, home, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(own_program())}:{os.environ['PATH']}")
    Path("a.csv").write_bytes(b"city,n\r\nOslo,1\r\nRome,2\r\n")
    Path("deep/er").mkdir(parents=True)
    Path("deep/er/credentials.json").write_text("{}")
    (home / ".netrc").write_text("machine")


def verdict(command, place):
    return classify(analyse(command, place), Coverage.FULL, place)


@pytest.mark.parametrize("shell", ["bash", "zsh", "pwsh"])
def test_a_query_is_rated_by_its_files(shell, place):
    if shell == "pwsh" and not shutil.which(shell):
        pytest.skip("needs pwsh")
    place = place._replace(shell=shell)
    assert verdict(f"ai-cli {SELECT}", place).risk is Risk.LOW
    assert verdict("""ai-cli query "DELETE FROM 'a.csv'" """, place).reasons == ("changes 1 file: a.csv",)


@pytest.mark.parametrize(
    "source", ["'~/.netrc'", "['a.csv', '**/*.json']", "read_json('d*/e?/[b-d]*', format = 'auto')"]
)
def test_a_secret_is_read_as_by_any_program(source, place):
    assert "keys or credentials" in verdict(f'ai-cli query "FROM {source}"', place).reasons[0]


@pytest.mark.parametrize(
    "words", ["undo", "--help", "agent tidy", "query the dns", f"--yes {SELECT}", 'query "$(cat a.csv)"']
)
def test_any_other_call_is_unknown(words, place):
    assert analyse(f"ai-cli {words}", place).unknown_programs == ("ai-cli",)


def test_only_this_installation_is_the_described_program(place):
    Path("ai-cli").write_text("#!/bin/sh\n")
    first = place._replace(env={**place.env, "PATH": f"{place.cwd}:{place.env['PATH']}"})
    assert own_command(place.env["PATH"]) == "ai-cli"
    assert own_command(first.env["PATH"]) == own_program()
    assert verdict(f"{own_program()} {SELECT}", first).risk is Risk.LOW
    for command in ("ai-cli", "./ai-cli", "/usr/bin/ai-cli", f"cp a.csv {own_program()}; {own_program()}"):
        assert analyse(f"{command} {SELECT}", first).unknown_programs


def test_steps_are_checked_by_the_files_in_the_sql(place):
    steps = [Step("mv a.csv b.csv"), Step(f"ai-cli {SELECT}")]
    assert "a.csv" in hazards(steps, place)[0].fault
    split = Step("""ai-cli query "COPY 'a.csv' TO 'parts' (PARTITION_BY city)" """)
    assert not hazards([split, Step("cat parts/Oslo.csv")], place)


def test_explain_names_the_files(place):
    rows = explain("""ai-cli query "INSERT INTO 'b.csv' FROM 'a.csv'" """, place)
    assert [row[1:] for row in rows[-2:]] == [
        ("a.csv", "reads this file"),
        ("b.csv", "adds rows to this file"),
    ]


def test_print_skips_the_gate_only_for_a_select(place):
    assert stays_in_own_folder(Proposal(f"ai-cli {SELECT}", "pattern", "text"), "show a.csv", place)
    for rest in ("""query "COPY 'a.csv' TO '/etc/passwd'" """, f"{SELECT} > /etc/passwd"):
        assert "critical" in critical_warning(Proposal(f"ai-cli {rest}", "pattern", "text"), "save", place)


def test_the_gate_does_not_load_duckdb():
    code = "import sys; from ai_cli.main import main; main(sys.argv[1:]); sys.exit('duckdb' in sys.modules)"
    words = ["--dry-run", "query", "DELETE FROM 'a.csv'"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert (done.returncode, "modified a.csv" in done.stdout + done.stderr) == (0, True)


def test_foreseen_undo_restores_every_kind_of_change(work):
    with closing(sqlite3.connect("old.db")) as database:
        database.execute("CREATE TABLE z (a)")
    before, journalled = picture(work, folder_times=False), Journalled(watch=False)
    statements = ["COPY 'a.csv' TO 'parts' (PARTITION_BY city)", "COPY 'a.csv' TO 'old.db'"]
    statements += ["COPY 'a.csv' TO 'b.json'", "DELETE FROM 'a.csv' WHERE n = 1"]
    journalled.run("; ".join(f'ai-cli query "{text}"' for text in statements))
    changed = changed_files(before, picture(work, folder_times=False))
    assert changed.keys() == {"a.csv", "b.json", "old.db", "parts/Oslo.csv", "parts/Rome.csv"}
    journalled.undo()
    assert picture(work, folder_times=False) == before


def test_at_the_prompt_it_draws_its_table():
    with Terminal() as terminal:
        terminal.expect(PROMPT)
        terminal.enter("""ai-cli query "FROM 'a.csv'" """, then="Run it?")
        terminal.enter("y", then="Rome  2")


def test_among_requests_it_is_a_command(place):
    assert as_command("query \"SELECT '$x'\"", place) == r"ai-cli query 'SELECT '\''$x'\'''"
    assert as_command('query --format json "FROM a.csv"', place) == 'ai-cli query --format json "FROM a.csv"'
    assert not as_command('query "dns for example.com"', place)
    assert not as_command("query from the database", place)


def test_undo_learns_of_a_query_that_was_typed_in_the_shell():
    lines = ["""ai-cli query "DELETE FROM 'a.csv'" """, "ai query the dns"]
    assert [line.command for line in typed_lines([("0 1 /", line) for line in lines], [])] == lines[:1]


def test_a_model_is_told_of_it_only_for_a_table_or_a_log(place):
    def sent(request, place=place):
        return prompt.build(prompt.Question(request), place, None).prompt.messages[-1].text

    assert "ai-cli query" in sent("median n in a.csv.")
    assert "Oslo" not in sent("median n in a.csv")
    assert "status" in sent("slow paths in access.log.2.gz")
    assert "ai-cli query" not in sent("bump the version in package.json")
    assert "ai-cli query" not in sent("median n in a.csv", place._replace(env={"PATH": "/nowhere"}))


@pytest.mark.parametrize(
    ("request_", "text", "fault"),
    [
        ("median n in a.csv except Rome", "SELECT median(n) FROM 'a.csv' WHERE city <> 'Rome'", ""),
        ("drop all but the Rome rows of a.csv", "DELETE FROM 'a.csv' WHERE city <> 'Rome'", ""),
        ("convert a.csv to b.json", "COPY 'a.csv' TO 'b.json'", ""),
        ("show the Rome rows of a.csv", "DELETE FROM 'a.csv' WHERE city <> 'Rome'", "changes files"),
        ("load a.csv", "CREATE TABLE t AS FROM 'a.csv'", "has SQL that is refused"),
    ],
)
def test_the_checks_on_a_models_query(request_, text, fault, place):
    found = problems(f'ai-cli query "{text}"', prompt.Question(request_), place)
    assert [problem.fault[: len(fault) or None] for problem in found] == [fault] * bool(fault)
