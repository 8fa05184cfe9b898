"""Runs commands in zsh and PowerShell for real."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from ai_cli.core.records import Place
from ai_cli.shell.powershell import starting

# PowerShell takes most of a second to start, so one start serves many commands.
_RUN_EACH = """
$PSStyle.OutputRendering = 'PlainText'
$results = foreach ($job in Get-Content -Raw -LiteralPath $env:JOBS | ConvertFrom-Json) {
    Set-Location -LiteralPath $job.folder
    [Environment]::CurrentDirectory = $job.folder
    $Error.Clear()
    $printed = try { & ([scriptblock]::Create($job.command)) 2> $null | Out-String -Width 4096 } catch { '' }
    @{ output = $printed; errors = @($Error | ForEach-Object { "$_" }) }
}
ConvertTo-Json @($results) -Depth 3 | Set-Content -LiteralPath $env:JOBS
"""


def needs(shell):
    reason = f"{shell} is not installed; .ci/install-shells installs it"
    return pytest.mark.skipif(not shutil.which(shell), reason=reason)


def place_in(folder, shell, **env):
    return Place(str(folder), os.environ | env, shell)


def run_in_powershell(jobs):
    """For each folder and command, what it printed and its errors."""
    with tempfile.TemporaryDirectory() as scratch:
        path = os.path.join(scratch, "jobs.json")
        with open(path, "w") as file:
            json.dump([{"folder": str(folder), "command": command} for folder, command in jobs], file)
        subprocess.run(
            ["pwsh", *starting.OPTIONS, "-NonInteractive", "-Command", _RUN_EACH],
            env=os.environ | starting.QUIET | starting.UNOPTIMISED | {"JOBS": path, "HOME": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
            timeout=240,
        )
        with open(path) as file:
            return [(result["output"], result["errors"]) for result in json.load(file)]
