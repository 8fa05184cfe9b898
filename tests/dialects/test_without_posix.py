"""What only POSIX has is hidden from a fresh Python, which is told that it is on Windows."""

import subprocess
import sys

_SCRIPT = """
import asyncio, ctypes, getpass, importlib, os, pkgutil, selectors, shutil, signal, subprocess, sys, tempfile
import keyring, prompt_toolkit, rich.console  # these choose their own parts by the platform

for name in "fcntl grp pty pwd resource termios tty".split():
    sys.modules[name] = None
for name in '''chown fork geteuid getuid killpg mknod openpty pread pwrite setsid sysconf
    O_NOFOLLOW O_NONBLOCK WNOHANG'''.split():
    delattr(os, name)
for name in "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGURG SIGXFSZ ITIMER_REAL setitimer".split():
    delattr(signal, name)
sys.platform, os.O_BINARY, signal.SIGBREAK = "win32", 0, 21

import ai_cli

names = [found.name for found in pkgutil.walk_packages(ai_cli.__path__, "ai_cli.")]
# The providers' SDKs take seconds to import, and are not ours.
for name in names:
    if not name.startswith(("ai_cli.run.linux.", "ai_cli.run.posix.", "ai_cli.providers.")):
        importlib.import_module(name)
assert len(names) > 200
assert not [name for name in sys.modules if name.startswith("ai_cli.run.linux.")]
print(ai_cli.translate("find all .log files", shell="pwsh").command)
"""


def test_every_module_imports_and_a_request_is_answered():
    done = subprocess.run([sys.executable, "-c", _SCRIPT], capture_output=True, text=True, check=False)
    assert done.stderr == ""
    assert "$_.Name -like '*.log'" in done.stdout  # in any letter case, as names are there
