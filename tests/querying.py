"""Runs `ai-cli query` in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from ai_cli.main import main
from ai_cli.tables.table import SAMPLE


class Reply(NamedTuple):
    status: int
    out: str
    err: str


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read(name):
    return Path(name).read_bytes().decode()


def beyond_sample(line):
    """So many of this line that what follows them is not in the sample, and their number."""
    count = SAMPLE // len(line) + 50
    return line * count, count


def run(sql, *options):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(["query", *options, sql])
    out.flush()
    return Reply(status, out.buffer.getvalue().decode(), err.getvalue())


def rows(sql, *options):
    """The lines of a query that succeeds, without the header."""
    reply = run(sql, "--no-header", *options)
    assert reply.status == 0, reply.err
    return reply.out.splitlines()


def done(sql):
    reply = run(sql)
    assert reply.status == 0, reply.err
    return reply.err


def refusal(sql, *options):
    reply = run(sql, *options)
    assert reply.status != 0
    assert not reply.out
    return reply.err
