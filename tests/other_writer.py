"""A program that ai-cli doesn't watch, and that writes numbered lines while a command runs."""

import os
import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_LINE = re.compile(rb"<other \d+>")


class OtherWriter:
    """It begins once `has_begun()`, or at `finish`. It never destroys a line of its own."""

    def __init__(self, random, paths, has_begun):
        self.inodes = {}  # of the file that each line went to
        ways = [self._append, self._append, self._append_slowly, self._replace, self._overwrite]
        count = random.randint(1, 6)
        self._plan = [
            (random.uniform(0, 0.02), random.choice(ways), random.choice(paths)) for _ in range(count)
        ]
        self._is_apart = len(paths) == 1
        self._top = os.getcwd()
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._write_all, args=(has_begun,))
        self._thread.start()

    def finish(self):
        self._over.set()
        self._thread.join()

    def _write_all(self, has_begun):
        while not (has_begun() or self._over.wait(0.001)):
            pass
        for number, (pause, way, path) in enumerate(self._plan):
            time.sleep(pause)
            line = b"<other %d>" % number
            with suppress(OSError):
                self.inodes[line] = (self._append if self._is_apart else way)(
                    f"{self._top}/{path}", line, number
                )

    def _append(self, path, line, number, pause=0):
        with open(path, "ab", buffering=0) as file:
            time.sleep(pause)
            file.write(line)
            return os.fstat(file.fileno()).st_ino

    def _append_slowly(self, path, line, number):
        return self._append(path, line, number, 0.01)

    def _overwrite(self, path, line, number):
        with open(path, "r+b", buffering=0) as file:
            file.seek(5000 + 20 * number)
            file.write(line)
            return os.fstat(file.fileno()).st_ino

    def _replace(self, path, line, number):
        """As an editor saves."""
        draft = Path(self._top).parent / "draft"
        draft.write_bytes(Path(path).read_bytes() + line)
        inode = draft.stat().st_ino
        draft.replace(path)
        return inode


def lines_in(top):
    """Each of the writer's lines, with the inodes of the files that hold it."""
    found = defaultdict(set)

    def visit(path):
        status = path.lstat()
        if path.is_symlink():
            return
        if is_closed := path.is_dir() and not os.access(path, os.R_OK | os.X_OK):
            path.chmod(status.st_mode | 0o500)
        for child in path.iterdir() if path.is_dir() else ():
            visit(child)
        for line in _LINE.findall(path.read_bytes()) if path.is_file() else ():
            found[line].add(status.st_ino)
        if is_closed:
            path.chmod(status.st_mode)

    visit(Path(top))
    return found
