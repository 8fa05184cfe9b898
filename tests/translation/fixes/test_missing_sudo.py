import ctypes
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from fixing import fixed, install_only

PR_SET_DUMPABLE = 4
NOBODY = 65534


@pytest.fixture
def public():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@contextmanager
def as_a_user():
    """Root may do anything, so root's tests step down."""
    own = os.geteuid()
    os.seteuid(own or NOBODY)
    try:
        yield
    finally:
        os.seteuid(own)
        if sys.platform == "linux":  # or later tests could not trace this process's children
            ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1)


@pytest.mark.parametrize(
    ("typed", "error_text", "meant"),
    [
        ("apt install jq", "", "sudo apt install jq"),
        ("systemctl restart nginx", "", "sudo systemctl restart nginx"),
        ("cat /etc/shadow | cat", "", "sudo cat /etc/shadow | cat"),
        ("touch /etc/new", "", "sudo touch /etc/new"),
        ("echo 'a b' >> /etc/passwd", "", "echo 'a b' | sudo tee -a /etc/passwd > /dev/null"),
        ("kill 1", "bash: kill: (1) - Operation not permitted", "sudo kill 1"),
        ("apt search jq", "", None),
        ("systemctl --user restart mine", "", None),
        ("sudo apt install jq", "", None),
        ("cat /etc/passwd", "", None),
        ("cd /root", "Permission denied", None),
        ("rsync a host:", "me@host: Permission denied (publickey).", None),
    ],
)
def test_fix(typed, error_text, meant, monkeypatch, public):
    install_only(monkeypatch, public, "sudo apt systemctl cat touch rsync")
    fixed(typed)  # reads the descriptions while the scratch home can be reached
    with as_a_user():
        assert fixed(typed, 1, error_text) == meant
