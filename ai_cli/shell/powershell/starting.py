"""The arguments and variables with which PowerShell is started."""

import os
from collections.abc import Mapping

from ai_cli.shell.powershell.quoting import string

OPTIONS = ("-NoLogo", "-NoProfile")
# No telemetry and no update check; and no cache or pipe of its own, which would count as the command's.
QUIET = {
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "POWERSHELL_DIAGNOSTICS_OPTOUT": "1",
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_MultiCoreJitNoProfileGather": "1",
    "PSModuleAnalysisCachePath": os.devnull,
}
# For many small jobs, .NET's optimising compiler costs as much as the work itself.
UNOPTIMISED = {"DOTNET_TieredPGO": "0", "DOTNET_TC_CallCountThreshold": "10000"}

# Left alone, `-Command` turns every failure into status 1. `exit` would drop a table not yet printed.
_KEEP_STATUS = (
    "\n\n$global:__ai_cli_status = if ($?) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }"
)
_RUN = (
    "if ([Console]::IsOutputRedirected) { $PSStyle.OutputRendering = 'PlainText' };"
    " . ([scriptblock]::Create(COMMAND)); $Host.SetShouldExit([int]$global:__ai_cli_status)"
)
_REPORT = (
    "$__ai_cli_fields = @($ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)"
    " + [Environment]::GetEnvironmentVariables().GetEnumerator().ForEach({ $_.Key + '=' + $_.Value });"
    " [IO.File]::WriteAllText(FILE, ($__ai_cli_fields -join [char]0) + [char]0)"
)


def arguments(command: str, env: Mapping[str, str], report_to: int | str | None) -> list[str]:
    """The arguments for pwsh. The command is passed as a string literal, so it can't affect the wrapper."""
    # The programs that it starts see the user's own values.
    restored = "".join(f"$env:{name} = {string(env[name]) if name in env else '$null'}; " for name in QUIET)
    script = _RUN.replace("COMMAND", string(command + _KEEP_STATUS))
    if report_to is not None:
        file = f"/dev/fd/{report_to}" if isinstance(report_to, int) else report_to
        script = f"try {{ {script} }} finally {{ {_REPORT.replace('FILE', string(file))} }}"
    return [*OPTIONS, "-Command", restored + script]
