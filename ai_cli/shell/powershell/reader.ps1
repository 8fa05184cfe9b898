# Answers one JSON question a line: the syntax tree of a text, or what a command's name stands for.
# It runs nothing of the text, and loads only the modules that come with PowerShell.
using namespace System.Management.Automation.Language

$ErrorActionPreference = 'Stop'
$env:PSModulePath = [IO.Path]::Combine($PSHOME, 'Modules')
$plain = [Collections.Generic.HashSet[string]]::new([string[]](
        'Operator', 'TokenKind', 'StringConstantType', 'InvocationOperator', 'ParameterName', 'VariablePath',
        'TypeName', 'FromStream', 'Name', 'Value', 'Append', 'Background', 'Static', 'Splatted'))
$known = @{}

function Find-Properties([type]$type) {
    $singles, $lists, $plains = @(), @(), @()
    foreach ($each in $type.GetProperties()) {
        if ($each.Name -eq 'Parent') { continue }
        if ([Ast].IsAssignableFrom($each.PropertyType)) { $singles += $each.Name }
        elseif ([Collections.IList].IsAssignableFrom($each.PropertyType)) { $lists += $each.Name }
        elseif ($plain.Contains($each.Name)) { $plains += $each.Name }
    }
    $singles, $lists, $plains
}

function Read-Tree([string]$text) {
    $faults = $null
    $root = [Parser]::ParseInput($text, [ref]$null, [ref]$faults)
    if ($faults) { return @{ fault = $faults[0].Message } }
    $all = [Collections.Generic.List[Ast]]::new([Ast[]]$root.FindAll({ $true }, $true))
    $numbers = [Collections.Generic.Dictionary[Ast, int]]::new()
    foreach ($node in $all) { $numbers[$node] = $numbers.Count }
    $nodes = foreach ($node in $all) {
        $values, $parts = @{}, @{}
        $type = $node.GetType()
        if (-not $known.ContainsKey($type)) { $known[$type] = Find-Properties $type }
        $singles, $lists, $plains = $known[$type]
        foreach ($name in $singles) { if ($value = $node.$name) { $parts[$name] = $numbers[$value] } }
        foreach ($name in $lists) {
            # The clauses of an `if` and the entries of a table are pairs, which are laid end to end.
            $parts[$name] = @(foreach ($item in $node.$name) {
                    if ($item -is [Ast]) { $numbers[$item] }
                    elseif ($item.Item2 -is [Ast]) { $numbers[$item.Item1]; $numbers[$item.Item2] }
                })
        }
        foreach ($name in $plains) {
            $value = $node.$name
            $values[$name] = if ($value -is [ValueType] -and $value -isnot [Enum]) { $value } else { "$value" }
        }
        , @($type.Name, $node.Extent.StartOffset, $node.Extent.EndOffset, $values, $parts)
    }
    @{ nodes = @($nodes); requires = $null -ne $root.ScriptRequirements }
}

function Read-Command([string]$name) {
    $commands = $ExecutionContext.InvokeCommand
    $alias = $ExecutionContext.InvokeProvider.ChildItem.Get('Alias:', $false).Where({ $_.Name -eq $name })
    if ($alias) { $name = $alias[0].Definition }
    $found = if ($name -match '^[a-z]+-[a-z0-9]+$') { $commands.GetCommand($name, 'Cmdlet, Function') }
    if (-not $found -or -not $found.ModuleName) { return @{ name = $name; parameters = @() } }
    $parameters = foreach ($each in $found.Parameters.Values) {
        , @($each.Name, @($each.Aliases), $each.SwitchParameter, $each.IsDynamic)
    }
    @{ name = $found.Name; parameters = @($parameters) }
}

while ($line = [Console]::In.ReadLine()) {
    $answer = try {
        $question = ConvertFrom-Json $line
        $text = [Text.Encoding]::Unicode.GetString([Convert]::FromBase64String($question.text))
        if ($question.kind -eq 'tree') { Read-Tree $text } else { Read-Command $text }
    }
    catch { @{ fault = $_.Exception.Message } }
    [Console]::Out.WriteLine((ConvertTo-Json $answer -Depth 6 -Compress -EscapeHandling EscapeNonAscii))
}
