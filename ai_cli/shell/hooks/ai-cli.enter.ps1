# Enter. A helper, started at the first line that may change a file, judges the line and saves around it.

function global:_aiCliIsOff {
    $_aiCli.IsOff -or "$($global:AI_CLI_PROTECT ?? $env:AI_CLI_PROTECT)" -in 'off', 'false', 'no', '0'
}

# The alias or function of that name, if there is one. Get-Command would search the modules.
function global:_aiCliFind($name) {
    foreach ($command in $ExecutionContext.InvokeCommand.GetCommands($name, 'Alias, Function', $false)) { return $command }
}

function global:_aiCliOnlyReads($text) {
    foreach ($piece in $text.Replace('2>&1', '').Split([char[]]"|;&`r`n")) {
        if ($piece -notmatch '^\s*(\S+)(.*)') { continue }
        $name, $rest = $Matches[1], $Matches[2]
        for ($hops = 0; ($command = _aiCliFind $name) -and (_aiCliIsUsers $command); $hops++) {
            if ($command.CommandType -eq 'Alias' -and $hops -lt 9) { $name = $command.Definition; continue }
            # These functions only move about.
            if ($name -notin 'cd', 'pushd', 'popd', 'z', 'zi', 'j', '__zoxide_z', '__zoxide_zi') { return $false }
            $name = 'cd'
            break
        }
        if ("$name$rest" -match '@POWERSHELL_READER@') { continue }
        if ($IsWindows -or "$name$rest" -cnotmatch '@READER@') { return $false }
    }
    $true
}

# Whether PSReadLine keeps the line out of its file. Asking its handler would run the user's code twice.
function global:_aiCliIsHidden($text) {
    $editor = [Microsoft.PowerShell.PSConsoleReadLine]
    $item = $editor::GetHistoryItems()[-1]
    $editor::GetOptions().HistorySaveStyle -eq 'SaveNothing' -or $item.CommandLine -cne $text -or
    $item.GetType().GetField('_sensitive', 'NonPublic, Instance')?.GetValue($item) -ne $false
}

function global:_aiCliDescribe($line) {
    'shell', 'pwsh', $_aiCli.Id, 'cwd', '', $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    'line', $(if ($line.IsHidden) { 'hidden' } else { 'shown' }), $line.Text
    foreach ($each in [Environment]::GetEnvironmentVariables().GetEnumerator()) { 'env', $each.Key, $each.Value }
    $names = [Collections.Generic.List[string]]($line.Text -split '[\s;|&(){}=''"]+' -ne '')
    for ($at = 0; $at -lt $names.Count; $at++) {
        if (-not ($command = _aiCliFind $names[$at])) { continue }
        $isAlias = $command.CommandType -eq 'Alias'
        if ($isAlias -and $command.Definition -notin $names) { $names.Add($command.Definition) }
        if (-not (_aiCliIsUsers $command)) { continue }
        if ($isAlias) { 'alias', $command.Name, $command.Definition } else { 'functions', '', $command.Name }
    }
    foreach ($found in [regex]::Matches($line.Text, '(?i)[$@]\{?(?:global:|script:)?(?!(?:true|false|null|home|pwd)\b)(\w+)')) {
        if (-not ($variable = $ExecutionContext.SessionState.PSVariable.Get("global:$($found.Groups[1])"))) { continue }
        if ($variable.Value -is [string]) { 'variable', $variable.Name, $variable.Value } else { 'array', $variable.Name, '' }
    }
    $defaults = @($global:PSDefaultParameterValues.Keys) -match ':.*(Recurse|Force|Path|Destination)'
    if ($defaults -or $PWD.Provider.Name -ne 'FileSystem') { 'partial', '', '' }
}

function global:_aiCliClearUp {
    if ([IO.Directory]::Exists($_aiCli.Folder)) { [IO.Directory]::Delete($_aiCli.Folder, $true) }
}

function global:_aiCliStart {
    _aiCliClearUp
    foreach ($program in $ExecutionContext.InvokeCommand.GetCommands('ai-cli', 'Application', $false)) {
        $_aiCli.Folder = if ([IO.Directory]::Exists($env:XDG_RUNTIME_DIR) -and -not $IsWindows) {
            [IO.Directory]::CreateDirectory("$env:XDG_RUNTIME_DIR/ai-cli.$([Guid]::NewGuid())", 448).FullName
        }
        else { [IO.Directory]::CreateTempSubdirectory('ai-cli.').FullName }
        $start = [Diagnostics.ProcessStartInfo]::new($program.Source, [string[]]('--serve-hook', $_aiCli.Folder, $PID))
        # With no console of ours, Ctrl-C doesn't reach it.
        $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $start.CreateNoWindow = $true
        $start.StandardOutputEncoding = [Text.UTF8Encoding]::new()
        $_aiCli.Helper, $_aiCli.Reading = [Diagnostics.Process]::Start($start), $null
        $_aiCli.Helper.BeginErrorReadLine()
        return
    }
    throw 'ai-cli is not on the PATH'
}

# Sends a request, prints what the helper says, and returns its last word and text.
function global:_aiCliAsk($verb, $records, $seconds = 3) {
    $helper, $number, $shown = $_aiCli.Helper, ++$_aiCli.Asked, ''
    if ($helper.HasExited) { return 'gone', 'ai-cli has stopped' }
    if ($records) { [IO.File]::WriteAllText("$($_aiCli.Folder)/report", ($records -join "`0") + "`0") }
    # PowerShell ignores Ctrl-C while it reads a line, and no script can run on a signal's thread.
    $signals = [Collections.Queue]::new()
    $note = [Collections.Queue].GetMethod('Enqueue').CreateDelegate([Action[Runtime.InteropServices.PosixSignalContext]], $signals)
    $listening = [Runtime.InteropServices.PosixSignalRegistration]::Create('SIGINT', $note)
    try {
        $helper.StandardInput.WriteLine("$number $verb")
        while ($true) {
            $_aiCli.Reading ??= $helper.StandardOutput.ReadLineAsync()
            for ($left = 20 * $seconds; -not $_aiCli.Reading.Wait(50); $left--) {
                if ($left -and -not $signals.Count) { continue }
                $helper.StandardInput.WriteLine("$number drop")
                if ($left) { [Console]::Error.WriteLine(); return 'cancelled' }
                throw "ai-cli gave no answer in $seconds s"
            }
            $answer, $_aiCli.Reading = $_aiCli.Reading.Result, $null
            if ($null -eq $answer) { return 'gone', 'ai-cli has stopped' }
            if ($answer -notmatch "^$number (\w+) ?(.*)") { continue }
            $word, $text = $Matches[1], $Matches[2]
            if ($shown) { [Console]::Error.Write("`r`e[K") }
            $shown = if ($word -eq 'wait') { $text }
            if ($shown) { [Console]::Error.Write("`e[?7l$shown`e[?7h") }
            if ($word -eq 'say') { $Host.UI.WriteLine($text) }
            if ($word -notin 'wait', 'say') { return $word, $text }
        }
    } catch [IO.IOException] {
        $global:Error.RemoveAt(0)
        'gone', 'ai-cli has stopped'
    } finally { $listening.Dispose() }
}

# Key by key, since Ctrl-C would not end the reading of a line here.
function global:_aiCliConfirms($question) {
    $reply, $before, [Console]::TreatControlCAsInput = '', [Console]::TreatControlCAsInput, $true
    do {
        [Console]::Error.Write("`r$question $reply`e[K")
        $key = [Console]::ReadKey($true)
        if ($key.Key -eq 'Backspace') { $reply = $reply -replace '.$' } else { $reply += $key.KeyChar }
    } until ($reply -match '\p{Cc}')
    [Console]::TreatControlCAsInput = $before
    [Console]::Error.WriteLine()
    $reply -cmatch '^yes[\r\n]'
}

function global:_aiCliNoteFault($reason) {
    if (-not $_aiCli.Fault) { $Host.UI.WriteLine("ai-cli: Enter is unprotected: $reason") }
    $_aiCli.Fault = $reason
}

# For an error that has been caught: it is not the user's, and the next lines don't wait for it again.
function global:_aiCliGiveUp($fault) {
    if ($global:Error.Count) { $global:Error.RemoveAt(0) }
    $_aiCli.Pause = 20
    _aiCliNoteFault $fault.Exception.GetBaseException().Message
}

# Has the helper judge the line and save for it. Returns whether it is to run.
function global:_aiCliBegin($verb, $line) {
    $line.Answer, $isHeld = '', $false
    $isOff = _aiCliIsOff
    try {
        if (-not $isOff -and (_aiCliOnlyReads $line.Text)) { $line.Answer = 'reads'; return $true }
        $line.IsHidden ??= _aiCliIsHidden $line.Text
        $_aiCli.HasKeys = $false
        if ($isOff -or $_aiCli.Pause-- -gt 0) { return $true }
        $report = _aiCliDescribe $line
        $word, $text = if ($_aiCli.Helper) { _aiCliAsk $verb $report } else { 'gone' }
        if ($word -eq 'gone') {
            _aiCliStart
            $word, $text = _aiCliAsk $verb $report 10
            if ($word -eq 'gone') { _aiCliClearUp; throw $text }
        }
        if ($isHeld = $word -eq 'hold') {
            if ($isHeld = -not (_aiCliConfirms $text)) { return $false }
            $word, $text = _aiCliAsk go
        }
        if ($word -eq 'cancelled') { return $false }
        $line.Answer, $line.IsOpen, $line.Began, $_aiCli.IsOff = $word, ($word -eq 'done'), [DateTime]::Now, ($word -eq 'off')
        if ($word -in 'failed', 'gone') { _aiCliNoteFault $text } else { $_aiCli.Fault = $null }
        if ($line.IsOpen) { _aiCliWrapPrompt $function:prompt }
    } catch { _aiCliGiveUp $_ }
    -not $isHeld
}

function global:_aiCliEnd {
    Set-StrictMode -Off
    if (-not ($line = $_aiCli.Line).IsOpen) { return }
    $line.IsOpen, $line.Answer = $false, ''
    try {
        $jobs = if ($line.Text -match '[^&]&\s*(;|\n|$)|Start-(Job|Process)') {
            [Diagnostics.Process]::GetProcesses().Where({ $_.StartTime -ge $line.Began.AddSeconds(-1) -and $_.Parent.Id -eq $PID }).Id
        }
        $line.Answer, $text = _aiCliAsk end ('jobs', '', "$(@($jobs) -ne $_aiCli.Helper.Id)")
        if ($line.Answer -in 'failed', 'gone') { _aiCliNoteFault $text }
    } catch { _aiCliGiveUp $_ }
}

# A line is ended before the prompt is drawn, which may itself write files.
function global:_aiCliWrapPrompt($_aiCliPrompt) {
    if ("$_aiCliPrompt".Contains('_aiCliEnd')) { return }
    $function:global:prompt = {
        $_aiCliSucceeded = $?
        _aiCliEnd
        if (-not $_aiCliSucceeded) { Write-Error 'sets $? again' -ErrorAction Ignore }
        & $_aiCliPrompt
    }.GetNewClosure()
}

# Key handlers and completion see the variables here, so those have our prefix.
function global:_aiCliReadLine {
    $_aiCliSucceeded = $?
    Set-StrictMode -Off
    if ($_aiCli.Line) {
        $_aiCli.Line.Status = if ($_aiCliSucceeded) { 0 } elseif ($global:LASTEXITCODE) { $global:LASTEXITCODE } else { 1 }
        if ($_aiCli.Line.IsOpen) { _aiCliEnd } # the line has replaced the prompt
        $_aiCli.Line = $null
    }
    if (-not $_aiCli.HasKeys) { _aiCliTakeKeys }
    if (-not $_aiCliSucceeded) { Write-Error 'sets $? again' -ErrorAction Ignore }
    $_aiCliText = & $function:PSConsoleHostReadLine
    if ([string]::IsNullOrWhiteSpace($_aiCliText) -or $Host.IsRunspacePushed) { return $_aiCliText }
    $_aiCliEntered = @{ Text = "$_aiCliText" }
    if (-not (_aiCliBegin begin $_aiCliEntered)) { return '' }
    $_aiCli.Line = $_aiCli.Lines[$MyInvocation.HistoryId] = $_aiCliEntered
    $_aiCliText
}

# An alias comes before the function of its name, whichever module defines that later.
$Alias:PSConsoleHostReadLine = '_aiCliReadLine'
