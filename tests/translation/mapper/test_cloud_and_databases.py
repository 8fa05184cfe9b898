"""Requests about clouds, containers and databases. Only the answer for SQLite is run."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

import ai_cli
from ai_cli.core.records import NoAnswer


@pytest.mark.parametrize(
    ("words", "risk"),
    [
        ("list the running ec2 instances in eu-west-1", "LOW"),
        ("list the files in gs://photos", "LOW"),
        ("list azure vms", "LOW"),
        ("dump the postgres database shop", "MEDIUM"),
        ("back up redis", "MEDIUM"),
        ("delete the s3 bucket photos", "HIGH"),
        ("terminate the ec2 instance i-0abc123", "HIGH"),
        ("delete the gcp instance web", "HIGH"),
        ("delete the azure resource group shop", "HIGH"),
    ],
)
def test_the_gate_tells_a_listing_from_a_loss(work, words, risk):
    judgement = ai_cli.assess(ai_cli.translate(words, work).command, work)
    assert judgement.risk.name == risk
    assert (judgement.undo.name == "FULL") == (risk != "HIGH")


def test_a_dump_with_no_name_takes_a_free_one(work):
    (work / "shop.sql").write_text("old")
    assert ai_cli.translate("dump the postgres database shop", work).command == "pg_dump shop > shop-2.sql"


@pytest.mark.parametrize(
    ("words", "taken"),
    [
        ("dump the postgres database shop to a.sql", "a.sql"),
        ("dump the mysql database shop to a.sql.gz", "a.sql.gz"),
        ("back up the mongo database shop to a.archive", "a.archive"),
        ("back up redis to a.rdb", "a.rdb"),
        ("download s3://photos/2024/a.jpg", "a.jpg"),
        ("download gs://photos/b.jpg as a.jpg", "a.jpg"),
        ("download the s3 bucket photos", "photos/a.jpg"),
    ],
)
def test_no_dump_or_download_overwrites_unasked(work, words, taken):
    (work / taken).parent.mkdir(exist_ok=True)
    (work / taken).write_text("old")
    result = ai_cli.translate(words, work)
    assert isinstance(result, NoAnswer)
    assert result.code == "clash"


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs sqlite3")
def test_a_sqlite_backup_has_the_rows_and_spares_an_older_one(work):
    with closing(sqlite3.connect(work / "my app.db")) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (7);")
    (work / "my app.db.bak").write_text("old")
    command = ai_cli.translate('back up the sqlite database "my app.db"', work).command
    (change,) = ai_cli.assess(command, work).changes
    subprocess.run(["bash", "-c", command], cwd=work, check=True)
    with closing(sqlite3.connect(change.path)) as copy:
        assert copy.execute("SELECT n FROM t").fetchall() == [(7,)]
    assert (work / "my app.db.bak").read_text() == "old"


@pytest.mark.parametrize(
    "words",
    ["remove a docker container", "stop a docker container", "update an npm package", "remove a cron job"],
)
def test_one_unnamed_thing_is_not_all_of_them(work, words):
    result = ai_cli.translate(words, work)
    assert isinstance(result, NoAnswer) or result.command == "crontab -e"


@pytest.mark.parametrize(
    "words", ["how to clear the logs of a docker container", "how do I keep a docker container running"]
)
def test_the_verb_after_a_lead_in_is_no_name(work, words):
    assert isinstance(ai_cli.translate(words, work), NoAnswer)
