import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.shell.quoting import quote, quote_path


@settings(max_examples=25)
@given(st.lists(st.binary().map(lambda raw: raw.replace(b"\0", b"")) | st.just(b"it's `a` $5"), min_size=1))
def test_bash_reads_back_the_same_bytes(values):
    words = " ".join(quote(os.fsdecode(value)) for value in values)
    printed = subprocess.run(["bash", "-c", f"printf '%s\\0' {words}"], capture_output=True).stdout
    assert words.isprintable()
    assert printed.split(b"\0")[:-1] == values


@pytest.mark.parametrize(
    ("path", "word"),
    [("a.txt", "a.txt"), ("-rf", "./-rf"), ("~/My Files", "~/'My Files'"), ("~", "~"), ("~x", "'~x'")],
)
def test_paths(path, word):
    assert quote_path(path) == word
