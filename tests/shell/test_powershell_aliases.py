import shutil

import pytest

from ai_cli.shell.hooks.powershell import with_aliases_expanded

ALIASES = {"zap": "Remove-Item", "Near": "far", "far": "/a b/tool", "ping": "pong", "pong": "ping"}


@pytest.mark.skipif(not shutil.which("pwsh"), reason=".ci/install-shells installs it")
@pytest.mark.parametrize(
    ("line", "expanded"),
    [
        ("ZAP zap; echo 'zap' # zap", "Remove-Item zap; echo 'zap' # zap"),
        ("echo 😀 (near a) | % { & 'zap' $_ }", "echo 😀 (& '/a b/tool' a) | % { & Remove-Item $_ }"),
        ('. near; "$(zap a)"; & $zap', ". '/a b/tool'; \"$(Remove-Item a)\"; & $zap"),
        ("ping", "ping"),
        ("zap (", "zap ("),
    ],
)
def test_an_alias_is_replaced_where_it_names_a_command(line, expanded):
    assert with_aliases_expanded(line, ALIASES) == expanded
