"""Sanitizers, debuggers and programs that gain rights behave as they do bare."""

import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from driving import APPROVING, Journalled, cli
from scratch import shell

from ai_cli.core.records import Place
from ai_cli.run.executor import Launch
from ai_cli.run.linux import privileges
from ai_cli.run.linux.rehearsal import rehearse
from ai_cli.run.posix.helper import Helper
from ai_cli.run.watchability import why_unwatchable
from ai_cli.safety.effects import analyse

# One thread holds a block only in its stack, and one changes files all through the check.
SANITIZED = r"""
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <unistd.h>
static void *hold(void *unused) { void *volatile block = malloc(77); for (;;) pause(); return block; }
static void *change(void *unused) { for (;;) if (close(creat("busy", 0644))) _exit(99); }
static void *lose(void *unused) { void *volatile block = malloc(1234); block = 0; return 0; }
int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, hold, 0);
    pthread_create(&thread, 0, change, 0);
    for (int round = 0; round < 3; round++) if (__lsan_do_recoverable_leak_check()) return 98;
    if (count > 1) { pthread_create(&thread, 0, lose, 0); pthread_join(thread, 0); }
    return unlink("victim");
}
"""


def reason(command):
    return why_unwatchable(analyse(command, Place.here()), Place.here())


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        Path(name).chmod(0o755)


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_a_sanitized_program_is_watched_and_finds_just_its_leaks(work):
    write({"x.c": SANITIZED, "victim": "kept"})
    journalled = Journalled()
    report = journalled.run("gcc -fsanitize=address -pthread x.c -o ../a.out && ../a.out")
    assert (report.status, report.debuggers, report.gaps, Path("victim").exists()) == (0, (), (), False)
    journalled.undo()
    assert (sorted(os.listdir()), Path("victim").read_text()) == (["victim", "x.c"], "kept")

    shell("gcc -fsanitize=leak -pthread x.c -o ../a.out")
    assert reason("../a.out") is None
    assert rehearse(Launch("../a.out", Place.here()), [str(work)], 30).status == 0
    assert journalled.run("LSAN_OPTIONS=symbolize=0:log_path=found ../a.out leak").status == 23
    assert "1234 byte(s) leaked in 1 allocation" in next(work.glob("found.*")).read_text()


def starting(program):
    """Commands that start it, each with its files."""
    call = f"import subprocess\nsubprocess.run(\n    ['timeout', '9', '{program}', 'x'])\n"
    return [
        (f"env A=1 nice timeout 9 {program} x > out", {}),
        ("./s", {"s": f"#!/bin/sh\nif test -n $1; then\n  {program} x\nfi\n"}),
        ("bash a/s", {"a/s": "cd a && ./t", "a/t": f"#!/bin/bash\nTOOL={program}\nn=$($TOOL x)"}),
        ("make test", {"Makefile": f"T = {program}\ntest: first\nfirst:\n\t@$(T) x\n"}),
        ("npm test", {"package.json": f'{{"scripts": {{"test": "true && {program} x"}}}}'}),
        ("python3 s.py", {"s.py": call}),
        ("./s.py", {"s.py": "#!/usr/bin/env python3\nimport tools\n", "tools.py": call}),
        ("python3 -m s", {"s.py": call}),
        ("cat s | sh", {"s": f"{program} x"}),
        ("python3 < s.py", {"s.py": call}),
        ("pytest test_s.py", {"test_s.py": call}),
        ("make", {"Makefile": "all:\n\tnode s.js", "s.js": f"cp.execSync(`cd /; {program} ${{x}}`)"}),
        (f"""python3 -c 'import os; os.system("{program} x")'""", {}),
    ]


@pytest.mark.parametrize(("command", "files"), starting("strace"))
def test_a_debugger_is_foreseen(command, files):
    write(files)
    assert reason(command) == "strace can't run watched"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("./s", {"s": "#!/bin/sh\n# strace x\necho 'try gdb, or su' > out\ncommand -v gdb\n"}),
        ("./s build", {"s": "#!/bin/sh\ncase $1 in build) cc x.c;; debug) gdb a.out;; esac\n"}),
        ("make", {"Makefile": "all:\n\tcc x.c\ndebug:\n\tgdb a.out\ninstall:\n\tsu -c true\n"}),
        ("python3 s.py", {"s.py": "import os\n# os.system('gdb')\nos.system('man gdb')\nprint('su')\n"}),
        ("rm s.py; cp s t", {"s": "strace x", "s.py": "os.system('gdb')"}),
    ],
)
def test_a_mere_mention_is_still_watched(command, files):
    write(files)
    assert reason(command) is None


def test_a_snap_is_foreseen(work, monkeypatch):
    write({"lib/snap": "", "bin/browser": '#!/bin/sh\nexec /snap/bin/browser "$@"\n', "s": "editor x"})
    (work / "bin/editor").symlink_to("../lib/snap")
    monkeypatch.setenv("PATH", f"{work}/bin:{os.environ['PATH']}")
    assert (reason("sh s"), reason("browser")) == ("editor can't run watched", "browser can't run watched")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
class TestStrace:
    def test_it_works_in_a_script(self):
        write({"s": "#!/bin/sh\nstrace -o log touch made\n"})
        assert Journalled().run("./s").status == 0
        assert "utimensat(" in Path("log").read_text()

    def test_a_binary_that_traces_is_known_by_its_imports(self):
        shutil.copy(shutil.which("strace"), "tool")
        assert reason("./tool true") == "tool can't run watched"

    def test_one_that_is_not_foreseen_is_explained(self):
        Path("name").write_text("ecarts")
        said = cli("--command", *APPROVING, "$(rev name) -o log true").stderr
        assert "strace can't trace a process in a watched run; with AI_CLI_WATCH=off" in said


def test_rights_are_lost_only_by_one_who_lacks_them(work):
    """Root sets the files up and asks as another user. Anyone else can make only files that give nothing."""
    for name, mode in {"setuid": 0o4755, "setgid": 0o2755, "locking": 0o2745, "capable": 0o755}.items():
        shutil.copy(shutil.which("true"), name)
        os.chmod(name, mode)
    names, is_root = sorted(os.listdir()), not os.geteuid()
    if is_root:
        os.setxattr("capable", "security.capability", struct.pack("5I", 0x02000001, 1 << 13, 0, 0, 0))
    assert [reason(f"./{name}") for name in names] == [None] * 4

    def ask(channel):
        if is_root:
            os.setgid(65534)
            os.setuid(65534)
        privileges._are_withheld.cache_clear()
        channel.send(*filter(privileges.loses_rights, names))

    work.chmod(0o755)
    helper = Helper(ask)
    assert helper.channel.receive() == (("capable", "setgid", "setuid") if is_root else ())
    helper.close()


SETGID = next((p for p in map(shutil.which, ("chage", "expiry")) if p and os.stat(p).st_mode & 0o2000), None)


@pytest.mark.unprivileged
@pytest.mark.skipif(not os.geteuid() or not SETGID, reason="needs an unprivileged user and a setgid program")
class TestSetgid:
    @pytest.mark.parametrize(("command", "files"), starting(SETGID))
    def test_it_is_foreseen(self, command, files):
        write(files)
        assert reason(command) == f"{os.path.basename(SETGID)} can't run watched"

    def test_it_has_its_rights_in_a_script(self):
        write({"s": "chage -l $(id -un) > $1 2>&1"})
        subprocess.run(["sh", "s", "bare"])
        Journalled().run("sh s ours")
        assert Path("ours").read_text() == Path("bare").read_text()

    def test_one_that_is_not_foreseen_is_reported(self):
        Path("name").write_text(SETGID[::-1])
        assert Journalled().run("$(rev name) -h > out").setuid_programs == (os.path.basename(SETGID),)
