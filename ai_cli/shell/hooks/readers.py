"""The simple commands that a hook lets through without asking, since no flag makes them change a file.

Each shell matches these itself, so they keep to what POSIX ERE, PCRE and .NET share, and hold no quote.
"""

PROGRAMS = """basename bg cal cat cd clear cmp column comm cut df diff dirname dirs du echo egrep exit false
    fgrep free grep groups head htop id jobs jq logout ls lsblk md5sum more nl popd printenv ps pushd pwd
    readlink realpath rev rg seq sha1sum sha256sum sleep stat tac tail test top tr true type uname uptime
    w wc whatis whereis which who whoami"""
WITHOUT_FLAGS = "date history hostname less man sort tree"
GIT = "blame diff log ls-files rev-parse shortlog show status"
ALONE = ("git branch", "git remote", "git remote -v", "git stash list", "git tag", "uniq", "uniq -c")
MOVES_ABOUT = ("cd", "pushd", "popd", "z", "zi", "j")  # also where they are functions
CMDLETS = """cat cd clear Clear-Host cls dir echo exit Format-List Format-Table gc gci Get-ChildItem
    Get-Command Get-Content Get-Date Get-History Get-Item Get-Location Get-Member Get-Process ls
    Measure-Object Pop-Location Push-Location pwd Select-Object Select-String Set-Location Sort-Object
    Test-Path Write-Host Write-Output"""

_BARRED = "<>(){}`!|;&"
_WORDS = f"( [^{_BARRED}]*)?"
_REST = f"[^ {_BARRED}]*"
_NAME = f"[A-Za-z0-9_./~*+@]{_REST}"  # no quote or variable, which may hide a dash
_NAMES = f"( +{_NAME})*"
# Any word but `--output`, and what it may be shortened to.
_GIT_WORDS = f"( +(-?{_NAME}|--|--([a-np-z]|on){_REST}))*"
_OURS = f"ai(-cli)?( +[^q {_BARRED}][^{_BARRED}]*)?"  # a query may write


def _one_of(names: str) -> str:
    return f"({'|'.join(names.split())})"


def _whole(*commands: str, discarded: str) -> str:
    everywhere = f"git {_one_of(GIT)}{_GIT_WORDS}", *ALONE, _OURS
    return f"^ *({'|'.join((*commands, *everywhere))})( +2?> ?{discarded})* *$"


READER = _whole(_one_of(PROGRAMS) + _WORDS, _one_of(WITHOUT_FLAGS) + _NAMES, discarded="/dev/null")
POWERSHELL_READER = _whole(_one_of(CMDLETS) + _WORDS, discarded="[$]null")
