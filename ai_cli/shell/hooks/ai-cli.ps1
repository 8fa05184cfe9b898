# ai-cli for PowerShell. Save it, and load it from your profile:
#   ai-cli init pwsh > ~/.ai-cli.ps1; ni -Force -Type Directory (Split-Path $PROFILE); '. ~/.ai-cli.ps1' >> $PROFILE
#
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and $env:, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli. What Enter runs, ai-cli cannot undo.

# PowerShell keeps a program's status only for the newest line.
function global:_aiCliStatus($entry, $isNewest) {
    $fault = $global:Error |
        Where-Object { $_ -is [Management.Automation.ErrorRecord] -and $_.InvocationInfo.HistoryId -eq $entry.Id } |
        Select-Object -First 1
    $first = [Management.Automation.WildcardPattern]::Escape((-split $entry.CommandLine)[0])
    if ($fault -and $fault.CategoryInfo.Reason -eq 'CommandNotFoundException') { 127 }
    elseif ($fault) { 1 }
    elseif (-not $isNewest) { '-' }
    elseif (Get-Command $first -CommandType Application -ErrorAction Ignore) { $global:LASTEXITCODE }
    else { 0 }
}

# Sets $global:_aiCliLast to the last command and its status, unless that was a call of ours.
function global:_aiCliRemember {
    $entry = Get-History -Count 1
    if (-not $entry -or $entry.CommandLine -match '(^|[;&|(]) *ai(-cli)?( |$)') { return }
    $global:_aiCliLast = $(if ($entry.CommandLine.Length -lt 30000) { $entry.CommandLine }), (_aiCliStatus $entry $true)
}

function global:_aiCliFolderAt($time) {
    foreach ($move in $global:_aiCliMoves) { if ($move[0] -ge $time) { return $move[1] } }
    $PWD.ProviderPath
}

function global:_aiCliReport($running) {
    $entries = @(Get-History -Count 50)
    foreach ($entry in $entries) {
        if ($entry.Id -le $global:_aiCliNoted) { continue }
        $ended = ([DateTimeOffset]$entry.EndExecutionTime).ToUnixTimeMilliseconds() / 1000
        $status = _aiCliStatus $entry ($entry.Id -eq $entries[-1].Id)
        'typed', "$status $ended $(_aiCliFolderAt $entry.StartExecutionTime)", $entry.CommandLine
    }
    'running', "- 0 $(_aiCliFolderAt $(if ($entries) { $entries[-1].EndExecutionTime } else { [DateTime]0 }))", $running
    if ($env:AI_CLI_HOOK_LINE) { _aiCliReportState }
}

# What could make a line mean something else here than in a PowerShell with no profile.
function global:_aiCliReportState {
    $usual = @{}
    foreach ($entry in [Management.Automation.Runspaces.InitialSessionState]::CreateDefault2().Commands) {
        if ($entry.CommandType -in 'Alias', 'Function') { $usual[$entry.Name] = $entry.Definition }
    }
    foreach ($command in $ExecutionContext.InvokeProvider.ChildItem.Get(('Alias:', 'Function:'), $false, $true, $true)) {
        if ($usual[$command.Name] -ne $command.Definition -and $command.Source -notlike 'Microsoft.PowerShell.*') {
            'alias', $command.Name, ''
        }
    }
    foreach ($key in $global:PSDefaultParameterValues.Keys) { 'alias', $key.Split(':')[0], '' }
    'option', 'provider', $(if ($PWD.Provider.Name -eq 'FileSystem') { 'off' } else { 'on' })
    'option', 'WhatIf', $(if ($global:WhatIfPreference) { 'on' } else { 'off' })
    'option', 'ErrorAction', $(if ($global:ErrorActionPreference -eq 'Continue') { 'off' } else { 'on' })
    'option', 'ArgumentPassing', $(if ($global:PSNativeCommandArgumentPassing -eq 'Legacy') { 'on' } else { 'off' })
}

function global:ai-cli {
    _aiCliRemember
    $program = Get-Command ai-cli -CommandType Application -TotalCount 1 -ErrorAction Stop
    $file = [IO.Path]::GetTempFileName()
    try {
        [IO.File]::WriteAllText($file, ((_aiCliReport $MyInvocation.Line) -join [char]0) + [char]0)
        $env:AI_CLI_HOOK, $env:AI_CLI_HOOK_FILE = '@HOOK@', $file
        $env:AI_CLI_HOOK_LAST, $env:AI_CLI_HOOK_STATUS = $global:_aiCliLast
        # Within a key's handler, PowerShell would swallow what a program that it calls has to say.
        if ($env:AI_CLI_HOOK_LINE) { (Start-Process $program.Source -NoNewWindow -PassThru).WaitForExit() }
        elseif ($MyInvocation.ExpectingInput) { $input | & $program @args }
        else { & $program @args }
    } finally {
        Microsoft.PowerShell.Management\Remove-Item Env:AI_CLI_HOOK*
        $fields = @(if ([IO.File]::Exists($file)) { [IO.File]::ReadAllText($file).Split([char]0) })
        [IO.File]::Delete($file)
    }
    for ($at = 0; $at + 2 -lt $fields.Count; $at += 3) {
        $action, $name, $value = $fields[$at..($at + 2)]
        switch ($action) {
            cd { Set-Location -LiteralPath $value }
            set { [Environment]::SetEnvironmentVariable($name, $value) }
            unset { Microsoft.PowerShell.Management\Remove-Item -LiteralPath "Env:$name" -ErrorAction Ignore }
            ran { $global:_aiCliLast = $value, $name }
            noted { foreach ($entry in Get-History -Count 1) { $global:_aiCliNoted = $entry.Id } }
            line { $global:_aiCliLine = $value }
            history { if (Get-Module PSReadLine) { [Microsoft.PowerShell.PSConsoleReadLine]::AddToHistory($value) } }
        }
    }
}

$Alias:ai = 'ai-cli' # Set-Alias would load a module
$global:_aiCliLast, $global:_aiCliNoted = ('', ''), 0

# The history doesn't say where a line ran, so each change of folder is noted with its time.
$global:_aiCliMoves = [Collections.ArrayList]::new()
$ExecutionContext.InvokeCommand.LocationChangedAction = [Delegate]::Combine(
    $ExecutionContext.InvokeCommand.LocationChangedAction,
    [EventHandler[Management.Automation.LocationChangedEventArgs]] {
        $null = $global:_aiCliMoves.Add(@([DateTime]::Now, $args[1].OldPath.ProviderPath))
        if ($global:_aiCliMoves.Count -gt 1000) { $global:_aiCliMoves.RemoveAt(0) }
    })

Register-ArgumentCompleter -Native -CommandName ai, ai-cli -ScriptBlock {
    param($typed, $command, $cursor)
    $before = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor })
    $wanted = if ($typed.StartsWith('-')) { '-' } elseif ($before.Count -eq 1) { '^' } else { "$($before[-1])" }
    foreach ($row in '@WORDS@' -split '\r?\n') {
        $after, $word, $meaning = $row -split ' ', 3
        if ($after -ceq $wanted -and $word.StartsWith($typed)) {
            [Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$word $meaning")
        }
    }
}

if ('Microsoft.PowerShell.PSConsoleReadLine' -as [type]) {
    Set-PSReadLineKeyHandler -Chord Ctrl+g -BriefDescription 'ai-cli: English to a command' -ScriptBlock {
        $editor, $line, $cursor = [Microsoft.PowerShell.PSConsoleReadLine], $null, $null
        $editor::GetBufferState([ref]$line, [ref]$cursor)
        $editor::SetCursorPosition($line.Length)
        [Console]::WriteLine()
        # An Enter that is read ahead would run the new line unseen. PSReadLine has no public way to drop it.
        $instance = $editor.GetField('_singleton', 'NonPublic, Static')
        $queue = $editor.GetField('_queuedKeys', 'NonPublic, Instance')
        if ($instance -and $queue) { $queue.GetValue($instance.GetValue($null)).Clear() }
        while ([Console]::KeyAvailable) { $null = [Console]::ReadKey($true) }
        $global:_aiCliLine, $env:AI_CLI_HOOK_LINE = $line, " $line"
        ai-cli
        $editor::InvokePrompt($null, [Console]::CursorTop)
        $editor::Replace(0, $line.Length, $global:_aiCliLine)
    }
    Set-PSReadLineKeyHandler -Chord Alt+g -BriefDescription 'ai-cli: run with undo' -ScriptBlock {
        $editor, $line, $cursor = [Microsoft.PowerShell.PSConsoleReadLine], $null, $null
        $editor::GetBufferState([ref]$line, [ref]$cursor)
        if ($line -and -not $line.StartsWith('ai ')) {
            $quoted = [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($line)
            $editor::Replace(0, $line.Length, "ai --command '$quoted'")
        }
        $editor::AcceptLine()
    }
}
