import pytest
from fixing import fixed, make
from other_shells import needs

pytestmark = needs("pwsh")


@pytest.mark.parametrize(
    ("command", "status", "fix"),
    [
        ("Get-ChildItme -Recurse", 127, "Get-ChildItem -Recurse"),
        ("Get-Content a.tx", 1, "Get-Content a.txt"),
        ("gc -Tail 1 -Path scr\\main.py | Sort-Object", 1, "gc -Tail 1 -Path src/main.py | Sort-Object"),
        ("Remove-Item src", 1, "Remove-Item src -Recurse"),
        ("Copy-Item src dst", None, "Copy-Item src dst -Recurse"),
        ("Copy-Item src empty", 0, None),
        ("Remove-Item src -r", 1, None),
        ("Remove-Item a.tx", 0, None),
        ("Set-Content a.tx 1", 1, None),
        ("Get-Content (", 1, None),
    ],
)
def test_a_cmdlet_is_mended(work, command, status, fix):
    make("a.txt", "src/main.py", "empty/")
    assert fixed(command, status, shell="pwsh") == fix
