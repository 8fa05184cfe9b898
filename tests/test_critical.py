"""A bare `--print` warns of a critical command, and loads the gate only where it must."""

import os
from pathlib import Path

import pytest
from driving import cli

from ai_cli.critical import critical_warning, is_plainly_not_critical

CRITICAL = (Path(__file__).parent / "risk/commands/critical.txt").read_text().splitlines()


@pytest.mark.parametrize("words", [["delete the folder /etc"], ["kill process 1"], ["fix", "rm /etc"]])
def test_a_critical_command_is_printed_with_a_warning(words):
    done = cli("--print", *words)
    assert (done.stdout.count("\n"), done.returncode) == (1, 0)
    assert "risk: critical" in done.stderr


def test_also_for_a_powershell_that_is_not_installed():
    done = cli("--print", "--shell", "pwsh", "delete the folder /etc", env={"PATH": "/nowhere"})
    assert ("Remove-Item" in done.stdout, "risk: critical" in done.stderr) == (True, True)


def test_the_shortcut_passes_no_critical_command(place):
    os.symlink("/", "root")
    others = ["rm -r root/etc", "rm -r ../../../../../../etc", "cat a > root/dev/sda", "rm -r r*/etc"]
    others += ["cp --target-directory=/etc passwd", "find -L . -delete", "sort -o/dev/sda a", "cd && rm -r ."]
    commands = [line for line in CRITICAL if line and line[0] != "#"] + others
    assert [command for command in commands if is_plainly_not_critical(command, place)] == []


@pytest.mark.parametrize(
    "command",
    ["gi / | Where-Object { ri $_ }", "Remove-Item 'C:\\'", "Remove-Item a,/", "Get-Item / | Remove-Item"],
)
def test_nor_in_powershell(command, place):
    assert not is_plainly_not_critical(command, place._replace(shell="pwsh"))


def test_the_working_folder_counts(place, home):
    assert not critical_warning("find . -delete", "", place)
    assert critical_warning("rm passwd", "", place._replace(cwd="/etc"))
    assert critical_warning(f"rm -r {home.name}", "", place._replace(cwd=str(home.parent)))


@pytest.mark.parametrize("request_", ["show disk usage", "delete log files older than 7 days"])
def test_the_usual_request_does_not_load_the_gate(request_, home):
    (home / "project").mkdir()
    done = cli("--print", request_, env={"PYTHONPROFILEIMPORTTIME": "1"}, cwd=home / "project")
    assert done.stdout
    assert "ai_cli.risk" not in done.stderr
