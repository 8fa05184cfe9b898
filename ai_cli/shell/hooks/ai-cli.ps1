# ai-cli for PowerShell. Save it, and load it from your profile:
#   ai-cli init pwsh > ~/.ai-cli.ps1; ni -Force -Type Directory (Split-Path $PROFILE); '. ~/.ai-cli.ps1' >> $PROFILE
#
#   Enter      runs the line in your own shell, as ever. ai-cli saves around it, so that `ai undo` can take it
#              back, and holds a critical line until you confirm it. `$AI_CLI_PROTECT = 'off'` ends that
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and $env:, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli

# Lines has what is known of each line, by its number in the history; Line is the one that is running.
if (-not $ExecutionContext.SessionState.PSVariable.Get('global:_aiCli')) {
    $global:_aiCli = @{ Id = "$PID-$([Random]::new().Next())"; Lines = @{}; Last = '', ''; Noted = 0 }
}

# Without PSReadLine no line passes through us, and only the newest one's status is known.
function global:_aiCliStatus($entry, $isNewest) {
    $fault = $global:Error |
        Where-Object { $_ -is [Management.Automation.ErrorRecord] -and $_.InvocationInfo.HistoryId -eq $entry.Id } |
        Select-Object -First 1
    $first = [Management.Automation.WildcardPattern]::Escape((-split $entry.CommandLine)[0])
    $line = $_aiCli.Lines[$entry.Id]
    if ($fault -and $fault.CategoryInfo.Reason -eq 'CommandNotFoundException') { 127 }
    elseif ($fault) { 1 }
    elseif ($line) { $line.Status }
    elseif (-not $isNewest) { '-' }
    elseif (Get-Command $first -CommandType Application -ErrorAction Ignore) { $global:LASTEXITCODE }
    else { 0 }
}

# Notes the last command and its status, unless that was a call of ours.
function global:_aiCliRemember {
    $entry = Get-History -Count 1
    if (-not $entry -or $entry.CommandLine -match '(^|[;&|(]) *ai(-cli)?( |$)') { return }
    $_aiCli.Last = $(if ($entry.CommandLine.Length -lt 30000) { $entry.CommandLine }), (_aiCliStatus $entry $true)
}

function global:_aiCliFolderAt($time) {
    foreach ($move in $global:_aiCliMoves) { if ($move[0] -ge $time) { return $move[1] } }
    $PWD.ProviderPath
}

function global:_aiCliReport($running) {
    'shell', 'pwsh', $_aiCli.Id, 'runs', '', ''
    'fault', '', $(if (_aiCliIsOff) { 'off' } else { "$($_aiCli.Fault)" })
    $entries = @(Get-History)
    $unsaved = foreach ($entry in $entries) {
        if ($entry.Id -gt $_aiCli.Noted -and $_aiCli.Lines[$entry.Id].Answer -notin 'done', 'idle', 'reads') { $entry }
    }
    foreach ($entry in @($unsaved)[-50..-1] -ne $null) {
        $ended = ([DateTimeOffset]$entry.EndExecutionTime).ToUnixTimeMilliseconds() / 1000
        $status = _aiCliStatus $entry ($entry.Id -eq $entries[-1].Id)
        'typed', "$status $ended $(_aiCliFolderAt $entry.StartExecutionTime)"
        if ($_aiCli.Lines[$entry.Id].IsHidden) { '' } else { $entry.CommandLine }
    }
    if ($_aiCli.Line.Answer -notin 'done', 'idle' -and -not $_aiCli.Line.IsHidden) {
        'running', "- 0 $(_aiCliFolderAt $(if ($entries) { $entries[-1].EndExecutionTime } else { [DateTime]0 }))", $running
    }
    if ($env:AI_CLI_HOOK_LINE) { _aiCliReportState }
}

# Whether an alias or a function is the user's: a PowerShell with no profile lacks it, or has another.
function global:_aiCliIsUsers($command) {
    if (-not $_aiCli.Usual) {
        $_aiCli.Usual = @{ ai = 'ai-cli' }
        foreach ($entry in [Management.Automation.Runspaces.InitialSessionState]::CreateDefault2().Commands) {
            if ($entry.CommandType -in 'Alias', 'Function') { $_aiCli.Usual[$entry.Name] = $entry.Definition }
        }
    }
    $_aiCli.Usual[$command.Name] -ne $command.Definition -and $command.Name -ne 'ai-cli' -and
    $command.Source -notlike 'Microsoft.PowerShell.*'
}

# What could make a line mean something else here than in a PowerShell with no profile.
function global:_aiCliReportState {
    foreach ($command in $ExecutionContext.InvokeProvider.ChildItem.Get(('Alias:', 'Function:'), $false, $true, $true)) {
        if (_aiCliIsUsers $command) { 'alias', $command.Name, '' }
    }
    foreach ($key in $global:PSDefaultParameterValues.Keys) { 'alias', $key.Split(':')[0], '' }
    'option', 'provider', $(if ($PWD.Provider.Name -eq 'FileSystem') { 'off' } else { 'on' })
    'option', 'WhatIf', $(if ($global:WhatIfPreference) { 'on' } else { 'off' })
    'option', 'ErrorAction', $(if ($global:ErrorActionPreference -eq 'Continue') { 'off' } else { 'on' })
    'option', 'ArgumentPassing', $(if ($global:PSNativeCommandArgumentPassing -eq 'Legacy') { 'on' } else { 'off' })
}

# The text of a call that hands $program the $words as they were typed. PowerShell would drop the first `--`,
# and expand the wildcards in any word that is not within quotes here.
function global:_aiCliCall($words, $typed) {
    $takesFiles = @($words -notlike '-*')[0] -in 'query', 'undo', 'redo'
    $elements = [scriptblock]::Create($typed).Ast.Find({ $args[0].CommandElements }, $false).CommandElements
    $dashes = [Array]::IndexOf(@($elements.Extent.Text), '--') - 1
    $written = for ($at = 0; $at -lt $words.Count; $at++) {
        if ($at -eq $dashes) { "'--'" }
        if (-not $takesFiles -and $words[$at] -is [string] -and $words[$at] -match '[*?[]') { "`"`$(`$words[$at])`"" }
        else { "`$words[$at]" }
    }
    "& `$program $written"
}

function global:ai-cli {
    Set-StrictMode -Off
    _aiCliRemember
    $program = Get-Command ai-cli -CommandType Application -TotalCount 1 -ErrorAction Stop
    $words = $args
    $call = _aiCliCall $words $(if ($MyInvocation.Line -match '\s--\s') { (Get-PSCallStack)[1].Position.Text })
    # The commands on each side of this call get an undo entry of their own.
    $resumes = $_aiCli.Line.Answer -in 'done', 'idle' -and $args[0] -ne 'query'
    if ($resumes) { _aiCliEnd }
    $file = [IO.Path]::GetTempFileName()
    try {
        [IO.File]::WriteAllText($file, ((_aiCliReport $MyInvocation.Line) -join [char]0) + [char]0)
        $env:AI_CLI_HOOK, $env:AI_CLI_HOOK_FILE = '@HOOK@', $file
        $env:AI_CLI_HOOK_LAST, $env:AI_CLI_HOOK_STATUS = $_aiCli.Last
        # Within a key's handler, PowerShell would swallow what a program that it calls has to say.
        if ($env:AI_CLI_HOOK_LINE) { (Start-Process $program.Source -NoNewWindow -PassThru).WaitForExit() }
        elseif ($MyInvocation.ExpectingInput) { $input | & ([scriptblock]::Create('$input | ' + $call)) }
        else { & ([scriptblock]::Create($call)) }
    } finally {
        Microsoft.PowerShell.Management\Remove-Item Env:AI_CLI_HOOK*
        $fields = @(if ([IO.File]::Exists($file)) { [IO.File]::ReadAllText($file).Split([char]0) })
        [IO.File]::Delete($file)
    }
    $toRun = $null
    for ($at = 0; $at + 2 -lt $fields.Count; $at += 3) {
        $action, $name, $value = $fields[$at..($at + 2)]
        switch ($action) {
            cd { Set-Location -LiteralPath $value }
            set { [Environment]::SetEnvironmentVariable($name, $value) }
            unset { Microsoft.PowerShell.Management\Remove-Item -LiteralPath "Env:$name" -ErrorAction Ignore }
            ran { $_aiCli.Last = $value, $name }
            noted { foreach ($entry in Get-History -Count 1) { $_aiCli.Noted = $entry.Id }; $_aiCli.Pause = 0 }
            run { $toRun = $value }
            line { $global:_aiCliLine = $value }
            history { if (Get-Module PSReadLine) { [Microsoft.PowerShell.PSConsoleReadLine]::AddToHistory($value) } }
        }
    }
    if ($toRun) {
        $PSDefaultParameterValues = $global:PSDefaultParameterValues + @{ '[SN]e?-Alias:Scope' = 'Global' }
        . ([scriptblock]::Create($toRun))
    }
    if ($resumes) { $null = _aiCliBegin resume $_aiCli.Line }
}

$Alias:ai = 'ai-cli' # Set-Alias would load a module

# include enter.ps1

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

# Again after each line that does more than read, since setting the edit mode resets the keys.
function global:_aiCliTakeKeys {
    $_aiCli.HasKeys = $true
    if ([Microsoft.PowerShell.PSConsoleReadLine]::GetKeyHandlers([string[]]'Ctrl+g').Group -eq 'Custom') { return }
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
