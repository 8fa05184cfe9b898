"""What is foreseen of a zsh or a PowerShell command, against what it does when it really runs."""

import os
import subprocess

from other_shells import needs, place_in, run_in_powershell
from scratch import changed_files, picture, shell

from ai_cli.core.paths import is_within
from ai_cli.run.preview import predict
from ai_cli.safety.effects import analyse
from ai_cli.shell.dialects import ZSH

SET_UP = """
mkdir -p src/pkg docs logs/old empty
for name in a.txt B.TXT 'my file.txt' 'x[1].txt' x1.txt .hidden docs/d.md docs/.keep src/main.py \\
    src/pkg/util.py logs/new.log logs/old/a.log; do echo "$name" > "$name"; done
head -c 3000 /dev/zero > big.bin; head -c 2000 /dev/zero > logs/big.log
touch -d 2020-01-01 logs/old/a.log a.txt; ln -s a.txt link; ln -s docs doclink
"""
# The very files are foreseen.
EXACT_IN_POWERSHELL = r"""
Remove-Item a.txt
ri *.txt
ri 'x[1].txt'
ri -LiteralPath 'x[1].txt'
ri .hidden
ri .hidden -Force
ri src -Recurse
ri docs -r -fo
ri doclink
ri doclink/d.md
ri doclink/../a.txt
ri src\pkg\util.py
ri * -Include *.bin
ri *.txt -Exclude a*
ri a.txt -WhatIf
gci -r -Filter *.log | ri
gci logs -r -File | ? Length -gt 1kb | ri
gci -r -File | Where-Object { $_.LastWriteTime -lt (Get-Date).AddDays(-30) -and -not $_.LinkTarget } | ri
gci -r -File | ? { $_.Extension -in '.py', '.md' -and $_.FullName -notmatch 'pkg' } | % { ri $_.FullName }
gci big.bin, logs/*.log | Sort-Object Length -Descending | select -First 2 | ri
gci *.py -Recurse | ri
foreach ($name in 'a.txt', 'big.bin') { ri $name }
cd src; ri main.py
cd missing; ri a.txt
cd missing && ri a.txt
pushd docs; ri d.md; popd; ri a.txt
if (Test-Path a.txt) { ri a.txt } else { ri big.bin }
New-Item c.txt
New-Item a.txt
New-Item a.txt -Force
New-Item deep/er/c.txt -Force
ni -ItemType Directory out; Move-Item a.txt out
ni -ItemType Directory -Force out | Out-Null && Copy-Item *.bin out
ni -it SymbolicLink -Path l -Target a.txt
ni -Path docs -Name e.md -Value text
Copy-Item a.txt big.bin
Copy-Item a.txt docs
Copy-Item big.bin link
Copy-Item src copy -Recurse
Copy-Item docs src -Recurse
Copy-Item docs/* src
Copy-Item docs/d.md
Copy-Item src docs -r; 'x' > src/main.py; Copy-Item src docs -r -fo
gci *.txt | % { Copy-Item -LiteralPath $_.FullName "$($_.FullName).bak" }
Move-Item a.txt big.bin
Move-Item a.txt big.bin -Force
Move-Item src lib
Move-Item src docs
Move-Item *.txt docs
gci logs -File | Move-Item -Destination { Join-Path docs $_.Name }
Rename-Item docs/d.md e.md
ren a.txt big.bin
ren src lib
gci src -r -File | Rename-Item -NewName { $_.Name -replace '\.py$', '.txt' }
'x' > a.txt
'x' >> new.txt
'x' > link
gci 2> errors.txt > $null
Set-Content *.bin x
'x' | Out-File -Append a.txt
gci logs -File | Clear-Content
Clear-Content missing
$name = 'a'; Add-Content "$name.txt" x; Add-Content "`$name" x
cd docs; [IO.File]::WriteAllText('a.txt', 'x')
(gi a.txt).LastWriteTime = Get-Date
rm *.txt
$pattern = '*.bin'; rm $pattern; rm '*.txt'
mkdir out && mv a.txt out && cd out && touch b
"""
# Each changed file is among the targets, or the verdict says that not all could be foreseen.
COVERED_IN_POWERSHELL = r"""
ri docs -Recurse
ri doclink/ -r -fo
ri * -Include *.log -Recurse
ri . -Filter *.py -Recurse
gci -r -Include *.md | ri
gci * -r -File | ri
gci -r -File | select -First 3 | ri
gci -r -File | Sort-Object Name | select -Last 3 | ri
gci -r -File | ? { Select-String -Quiet main -LiteralPath $_ } | ri
gci -r -Name -Filter *.log | ri
gci -r -File | Move-Item -Destination src/pkg
gci -r -Filter *.py | % { Copy-Item $_ "src/pkg/$($_.Name).py" }
Copy-Item * out -Recurse
Copy-Item *.txt out
Copy-Item src out -Recurse -Filter main*
Copy-Item a.txt 'x[1].txt'
Move-Item .hidden shown
ni -it dir docs/src; Move-Item src docs -Force
$name = 'a.txt'; if (Get-Random 2) { $name = 'big.bin' }; ri $name
$name = 'a.txt'; 1..2 | % { ri $name; $name = 'big.bin' }
$name = 'a.txt'; & { $name = 'big.bin' }; ri $name
$name = 'a.txt'; try { gi missing -ea Stop; $name = 'big.bin' } catch { }; ri $name
$name = 'a.txt'; foreach ($i in 1, 2) { break; $name = 'big.bin' }; ri $name
Compress-Archive src out
gci *.txt | % Delete
Get-Content a.txt | ri
gci *.bin | % { $_.MoveTo('moved') }
"""
EXACT_IN_ZSH = r"""
rm **/*.py
rm logs/**/*.log
rm a.txt *.none; rm big.bin
rm a.txt *.none || rm big.bin
name='my file.txt'; rm $name
pattern='*.txt'; rm -f $pattern
rm $(echo a.txt big.bin)
rm -f $(echo '*.txt')
empty=; rm $empty a.txt
echo x > one > two
rm '=ls' a.txt
for f in *.txt; do mv -- "$f" "${f%.txt}.bak"; done
name='a.txt big.bin'; bash -c "rm $name"
name='a.txt big.bin' bash -c 'rm $name'
find logs -name '*.log' -exec rm {} +
"""
COVERED_IN_ZSH = r"""
rm *(.)
rm x<1-2>.txt
cp =ls .
echo x >! a.txt
echo x > *.bin
name=docs/a.txt; rm $name:t
name=a.txtx; rm $name[1,5]
name='a.txt big.bin'; rm ${=name}
pattern='*.txt'; rm $~pattern
echo x | cd docs; rm d.md
name=big.bin; echo a.txt | read name; rm $name
there=$PWD/docs; rm ~there/d.md
cd src/pkg; cd src/pkg docs; rm d.md
set -f; rm *.txt
list=(a.txt big.bin); rm $list
rm ${none:-*.txt}
rm $(echo 'a\x2etxt')
touch {%..\&}
cdpath=src; cd pkg; rm util.py
echo *.none; rm a.txt
"""


def compare(commands, dialect, run, tmp_path):
    """For each command: its effects, the files foreseen, and the files that did change."""
    commands = commands.strip().splitlines()
    (tmp_path / "model").mkdir()
    shell(SET_UP, tmp_path / "model")
    folders = [tmp_path / str(number) for number in range(len(commands))]
    shell("".join(f"cp -a model {folder.name}\n" for folder in folders), tmp_path)
    jobs = list(zip(folders, commands, strict=True))
    effects = [analyse(command, place_in(folder, dialect)) for folder, command in jobs]
    foreseen = [[change for change in predict(each).changes if not change.is_folder] for each in effects]
    before = list(map(picture, folders))
    run(jobs)
    for (folder, command), own, changes, old in zip(jobs, effects, foreseen, before, strict=True):
        listed = {os.path.relpath(change.path, folder): change.kind for change in changes}
        yield command, own, listed, changed_files(old, picture(folder)), folder


def inexact(*arguments):
    return {
        command: (listed, real, effects.unforeseen)
        for command, effects, listed, real, _ in compare(*arguments)
        if listed != real or effects.unforeseen
    }


def uncovered(*arguments):
    def covers(target, path):
        return target.path == path or (target.tree and is_within(path, target.path))

    results = list(compare(*arguments))
    assert sum(bool(real) for _, _, _, real, _ in results) > 0.8 * len(results)
    return {
        command: name
        for command, effects, _, real, folder in results
        for name in real
        if not effects.unforeseen
        and not any(covers(target, f"{folder}/{name}") for target in effects.targets)
    }


def run_in_zsh(jobs):
    for folder, command in jobs:
        argv = ZSH.argv(command, place_in(folder, "zsh").env)
        subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)


@needs("pwsh")
def test_powershell_changes_the_files_foreseen(tmp_path):
    assert inexact(EXACT_IN_POWERSHELL, "pwsh", run_in_powershell, tmp_path) == {}


@needs("pwsh")
def test_powershell_changes_nothing_that_undo_was_not_told_of(tmp_path):
    assert uncovered(COVERED_IN_POWERSHELL, "pwsh", run_in_powershell, tmp_path) == {}


@needs("zsh")
def test_zsh_changes_the_files_foreseen(tmp_path):
    assert inexact(EXACT_IN_ZSH, "zsh", run_in_zsh, tmp_path) == {}


@needs("zsh")
def test_zsh_changes_nothing_that_undo_was_not_told_of(tmp_path):
    assert uncovered(COVERED_IN_ZSH, "zsh", run_in_zsh, tmp_path) == {}


@needs("zsh")
def test_judged_as_bash_the_same_commands_would_surprise(tmp_path):
    assert len(uncovered(COVERED_IN_ZSH, "bash", run_in_zsh, tmp_path)) > 8
