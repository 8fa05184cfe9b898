"""Questions about sets of files: what they are offered, and what the searches for odd files find."""

import subprocess

import pytest

import ai_cli


@pytest.mark.parametrize(
    ("question", "part"),
    [
        ("search for a file by name", "-name <filename>"),
        ("delete files with a certain extension", "-name '*.<extension>'"),
        ("find files starting with a given prefix", "-name '<prefix>*'"),
        ("find files owned by user", "-user <user>"),
        ("sum the sizes of the files returned by find", "-name <pattern> -print0 | du"),
        ("find all hard links to a given file", "-samefile <file>"),
        ("copy the newest file to another folder", "head -zn 1"),
        ("run a command on every file in a folder", "<command>"),
    ],
)
def test_a_value_that_is_only_described_is_a_blank(question, part, tmp_path):
    result = ai_cli.translate(question, str(tmp_path))
    assert any(part in option.command for option in result.options)


@pytest.mark.parametrize(
    ("request_", "found"),
    [
        ("find files with dos line endings", "./dos"),
        ("find files with a bom", "./marked"),
        ("find binary files", "./data"),
        ("find files with non-ascii names", "./café"),
    ],
)
def test_only_the_odd_file_is_found(request_, found, tmp_path):
    files = {"dos": b"a\r\n", "marked": b"\xef\xbb\xbfa\n", "data": b"\0\r\n", "café": b"a\n", "empty": b""}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    command = ai_cli.translate(request_, str(tmp_path)).command
    run = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.stdout.splitlines() == [found]
