"""Makes docs/session.svg: types into bash with the hook loaded, and draws the screen that results."""

import os
import time
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path

import pyte
from measuring import AI_CLI, scratch, shell
from terminal import Terminal

PICTURE = Path(__file__).resolve().parent.parent / "docs/session.svg"
COLUMNS, CELL, LINE, MARGIN = 104, 8.4, 19, 18
COLOURS = {
    "default": "#d8dee9", "red": "#ff7b72", "green": "#7ee787", "brown": "#e3b341", "magenta": "#d2a8ff",
    "cyan": "#79c0ff", "blue": "#8b949e",
}  # fmt: skip
DIM = b"\x1b[2m", b"\x1b[34m"  # pyte has no faint text, so that passes as blue, which ai-cli doesn't use

PROJECT = """
mkdir -p shop/logs shop/src; cd shop; git init -q -b main
head -c 2400000 /dev/zero > logs/api.log; head -c 310000 /dev/zero > logs/worker.log
touch -d '30 days ago' logs/*.log; echo today > logs/today.log; printf 'logs\\n*.pdf\\n' > .gitignore
mkdir docs; echo a > terms.pdf; echo b > 'price list.pdf'
echo 'TAX = 20' > src/cart.py; git add .
git -c user.name=me -c user.email=me@example.org commit -qm 'Add the cart'
echo 'TAX = 21' > src/cart.py
ai-cli init bash > ~/.ai-cli.bash
printf '%s\\n' 'source ~/.ai-cli.bash' "PS1='\\[\\e[36m\\]\\W\\[\\e[0m\\] $ '" > ~/.bashrc
"""
# Keys, and how the screen then ends.
SCRIPT = (
    ("ai delete log files older than 7 days\r", "[p]review:"),
    ("y\r", "shop $"),
    ("ai undo --yes\r", "shop $"),
    ("ai move the pdfs to docs\r", "[p]review:"),
    ("y\r", "shop $"),
    ("gti status -s\r", "shop $"),
    ("ai fix\r", "e[x]plain:"),
    ("y\r", "shop $"),
    ("show the 3 largest files in logs\x07", ""),
)


def record() -> pyte.Screen:
    with scratch():
        os.environ["PATH"] = f"{Path(AI_CLI).parent}:{os.environ['PATH']}"
        shell(PROJECT)
        os.chdir("shop")
        with Terminal(["bash", "-i"], rows=60, columns=COLUMNS, replacing=DIM) as terminal:
            terminal.until(lambda text: text.endswith("shop $"))
            for keys, end in SCRIPT:
                before = terminal.text
                terminal.until(lambda text, before=before, end=end: _has_settled(text, before, end), keys)
                time.sleep(0.2)
            return terminal.screen


def _has_settled(text: str, before: str, end: str) -> bool:
    """With no `end`, when a later prompt has a command on it."""
    has_moved_on = text.count("\n") > before.count("\n")
    return has_moved_on and (text.endswith(end) if end else "shop $ " in text.rpartition("\n")[2])


def drawing(screen: pyte.Screen) -> Iterator[str]:
    rows = screen.cursor.y + 1
    width, height = COLUMNS * CELL + 2 * MARGIN, rows * LINE + 2 * MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}"'
        f' viewBox="0 0 {width:.0f} {height}" xml:space="preserve" font-size="14"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">'
    )
    yield "<title>ai-cli deletes logs, undoes that, moves files, fixes a typo, and translates a line</title>"
    yield '<rect width="100%" height="100%" rx="8" fill="#161b22"/>'
    for y in range(rows):
        x = 0
        for (colour, bold), run in groupby(
            (screen.buffer[y][x] for x in range(COLUMNS)), lambda c: (c.fg, c.bold)
        ):
            text = "".join(cell.data for cell in run)
            if words := text.strip():
                place = f'x="{MARGIN + (x + text.index(words)) * CELL:.1f}" y="{MARGIN + y * LINE + 14}"'
                look = f'fill="{COLOURS[colour]}"' + ' font-weight="bold"' * bold
                look += f' textLength="{len(words) * CELL:.1f}"'
                yield f"<text {place} {look}>{escape(words, False)}</text>"
            x += len(text)
    cursor = f'x="{MARGIN + screen.cursor.x * CELL:.1f}" y="{MARGIN + screen.cursor.y * LINE + 1}"'
    yield f'<rect {cursor} width="{CELL}" height="{LINE - 2}" fill="{COLOURS["default"]}"/>'
    yield "</svg>"


if __name__ == "__main__":
    PICTURE.write_text("\n".join(drawing(record())) + "\n")
