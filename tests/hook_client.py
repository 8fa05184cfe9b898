"""Plays a shell's hook to the resident helper, and runs each line in a plain bash."""

import os
import subprocess
import tempfile

from driving import PROGRAM


class HookClient:
    def __init__(self, shell="bash"):
        self.shell, self.said = shell, []
        self.folder = tempfile.mkdtemp(dir=os.environ["HOME"])
        self._count = 0
        self.helper = subprocess.Popen(
            [*PROGRAM, "--serve-hook", self.folder, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.helper.communicate()

    def send(self, verb, *records):
        self._count += 1
        with open(f"{self.folder}/report", "wb") as report:
            report.writelines(os.fsencode(field) + b"\0" for record in records for field in record)
        print(self._count, verb, file=self.helper.stdin, flush=True)

    def ask(self, verb, *records):
        """Returns the last word of the answer."""
        self.send(verb, *records)
        while True:
            number, word, text = self.helper.stdout.readline().removesuffix("\n").split(" ", 2)
            self.said += [text] if word in ("say", "failed") else []
            if int(number) == self._count and word not in ("say", "wait"):
                return word

    def begin(self, line, *records, verb="begin", visibility="shown"):
        about = ("shell", self.shell, self.folder), ("line", visibility, line), ("cwd", "", os.getcwd())
        return self.ask(verb, *about, *(("env", *pair) for pair in os.environ.items()), *records)

    def run(self, line, *records, really=None, **options):
        """`really` is what the line stands for in that shell."""
        self.said.clear()
        answer = self.begin(line, *records, **options)
        assert answer in ("done", "idle"), self.said
        subprocess.run(["bash", "-c", really or line], check=False)
        assert answer == "idle" or self.ask("end") == "done", self.said
        return answer
