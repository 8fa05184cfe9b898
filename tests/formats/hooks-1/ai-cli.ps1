# ai-cli for PowerShell. Save it, and load it from your profile:
#   ai-cli init pwsh > ~/.ai-cli.ps1; ni -Force -Type Directory (Split-Path $PROFILE); '. ~/.ai-cli.ps1' >> $PROFILE
#
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and $env:, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli. What Enter runs, ai-cli cannot undo.

# Sets $global:_aiCliLast to the last command and its status, unless that was a call of ours.
function global:_aiCliRemember {
    $entry = Get-History -Count 1
    if (-not $entry -or $entry.CommandLine -match '(^|[;&|(]) *ai(-cli)?( |$)') { return }
    $fault = $global:Error | Select-Object -First 1 |
        Where-Object { $_ -is [Management.Automation.ErrorRecord] -and $_.InvocationInfo.HistoryId -eq $entry.Id }
    $first = [Management.Automation.WildcardPattern]::Escape((-split $entry.CommandLine)[0])
    $status = if ($fault -and $fault.CategoryInfo.Reason -eq 'CommandNotFoundException') { 127 }
        elseif ($fault) { 1 }
        elseif (Get-Command $first -CommandType Application -ErrorAction Ignore) { $global:LASTEXITCODE }
        else { 0 }
    $global:_aiCliLast = $(if ($entry.CommandLine.Length -lt 30000) { $entry.CommandLine }), $status
}

function global:ai-cli {
    _aiCliRemember
    $program = Get-Command ai-cli -CommandType Application -TotalCount 1 -ErrorAction Stop
    $file = [IO.Path]::GetTempFileName()
    try {
        $env:AI_CLI_HOOK, $env:AI_CLI_HOOK_FILE = '1 pwsh 00000000', $file
        $env:AI_CLI_HOOK_LAST, $env:AI_CLI_HOOK_STATUS = $global:_aiCliLast
        # Within a key's handler, PowerShell would swallow what a program that it calls has to say.
        if ($env:AI_CLI_HOOK_LINE) { (Start-Process $program.Source -NoNewWindow -PassThru).WaitForExit() }
        elseif ($MyInvocation.ExpectingInput) { $input | & $program @args }
        else { & $program @args }
    } finally {
        Remove-Item Env:AI_CLI_HOOK*
        $fields = @(if ([IO.File]::Exists($file)) { [IO.File]::ReadAllText($file).Split([char]0) })
        [IO.File]::Delete($file)
    }
    for ($at = 0; $at + 2 -lt $fields.Count; $at += 3) {
        $action, $name, $value = $fields[$at..($at + 2)]
        switch ($action) {
            cd { Set-Location -LiteralPath $value }
            set { [Environment]::SetEnvironmentVariable($name, $value) }
            unset { Remove-Item -LiteralPath "Env:$name" -ErrorAction Ignore }
            ran { $global:_aiCliLast = $value, $name }
            line { $global:_aiCliLine = $value }
            history { if (Get-Module PSReadLine) { [Microsoft.PowerShell.PSConsoleReadLine]::AddToHistory($value) } }
        }
    }
}

$Alias:ai = 'ai-cli' # Set-Alias would load a module
$global:_aiCliLast = '', ''

Register-ArgumentCompleter -Native -CommandName ai, ai-cli -ScriptBlock {
    param($typed, $command, $cursor)
    $before = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor })
    $wanted = if ($typed.StartsWith('-')) { '-' } elseif ($before.Count -eq 1) { '^' } else { "$($before[-1])" }
    foreach ($row in '- --yes' -split '\r?\n') {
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
