"""Scratch trees, and exact pictures of them."""

import hashlib
import os
import stat
import subprocess
from pathlib import Path

OLD = 1_600_000_000

_SET_UP = r"""
mkdir -p src/pkg docs logs empty locked build
printf 'one\ntwo\nthree\n' > a.txt; printf 'b\na\nc\n' > b.txt; echo notes > notes.txt
echo '# d' > docs/d.md; echo '# guide' > docs/guide.md
echo 'print(1)' > src/main.py; echo 'x = 1' > src/pkg/util.py; echo pyc > src/pkg/util.pyc
echo old > logs/old.log; echo new > logs/new.log; echo obj > build/main.o
echo secret > private.key; chmod 600 private.key
printf '#!/bin/sh\necho hi\n' > run.sh; chmod 755 run.sh
echo kept > locked/kept.txt; chmod 444 locked/kept.txt
echo shared > twin1; ln twin1 twin2
ln -s a.txt link; ln -s docs doclink; ln -s nowhere dangling
echo space > 'my file.txt'; echo dash > ./-dash; echo latin > $'caf\xe9.txt'; echo newline > $'two\nlines'
head -c 1500000 /dev/zero | tr '\0' x > big.bin
printf 'clean:\n\trm -rf build src/pkg/*.pyc\n' > Makefile
tar cf pack.tar docs a.txt; gzip -c b.txt > c.txt.gz
find . -exec touch -h -d @1600000000.123456789 {} +
chmod 555 locked
"""
GIT_SET_UP = """
git init -q -b main . && git config user.name t && git config user.email t@example.invalid
git add src docs a.txt && git commit -qm one && git checkout -qb other && echo other > src/main.py
git rm -q docs/guide.md && git commit -qam two && git checkout -q main && echo edited >> a.txt
"""


def shell(script, cwd="."):
    subprocess.run(["bash", "-ec", script], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def fill(folder):
    """A small project with a file of every awkward kind."""
    shell(_SET_UP, folder)


def picture(top, folder_times=True):
    """Each path's type, mode, owner, mtime and content, and which paths are one file."""
    found, first_names = {}, {}

    def visit(path):
        status, name = os.lstat(path), os.path.relpath(path, top)
        is_folder = stat.S_ISDIR(status.st_mode)
        content = os.readlink(path) if stat.S_ISLNK(status.st_mode) else None
        needed = 0o500 if is_folder else 0o400 if stat.S_ISREG(status.st_mode) else 0
        if is_closed := ~status.st_mode & needed:
            os.chmod(path, status.st_mode | needed)
        if stat.S_ISREG(status.st_mode):
            digest = hashlib.md5(Path(path).read_bytes()).hexdigest()
            xattrs = {key: os.getxattr(path, key) for key in os.listxattr(path)}
            content = digest, xattrs, first_names.setdefault(status.st_ino, name)
        mtime = status.st_mtime_ns if folder_times or not is_folder else None
        found[name] = stat.filemode(status.st_mode), status.st_uid, status.st_gid, mtime, content
        for child in sorted(os.listdir(path)) if is_folder else ():
            visit(os.path.join(path, child))
        if is_closed:
            os.chmod(path, status.st_mode)

    visit(str(top))
    return found


def changed_files(before, after):
    """Between two pictures, less folders, and less mere changes of which name came first."""

    def files(taken):
        return {
            name: (*facts[:4], facts[4][0] if isinstance(facts[4], tuple) else facts[4])
            for name, facts in taken.items()
            if facts[0][0] != "d"
        }

    old, new = files(before), files(after)
    return {
        name: "created" if name not in old else "deleted" if name not in new else "modified"
        for name in old | new
        if old.get(name) != new.get(name)
    }
