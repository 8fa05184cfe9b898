"""What the gate adds to a cold process: importing it, and judging one `find … -delete`.

python benchmarks/gate_startup.py
"""

import sys

from measuring import PYTHON_PASS, medians, scratch, shell

ROUNDS = 60
JUDGE = """
from ai_cli.safety.effects import analyse
from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.safety.risk import classify
place = Place.here()
effects = analyse("find . -name '*.log' -mtime +7 -delete", place)
assert effects.targets and classify(effects, Coverage.FULL, place).risk is Risk.HIGH
"""


def main():
    with scratch():
        shell("mkdir logs; touch logs/new.log notes.txt; touch -t 202001010000 logs/old.log")
        rivals = [PYTHON_PASS, [sys.executable, "-c", "import ai_cli"], [sys.executable, "-c", JUDGE]]
        bare, package, gate = (cost.seconds * 1000 for cost in medians(rivals, ROUNDS))
    print(f"python -c pass   {bare:5.1f} ms")
    print(f"import ai_cli    {package:5.1f} ms  {package / bare:.2f} times")
    print(f"and one verdict  {gate:5.1f} ms  {gate / bare:.2f} times")


if __name__ == "__main__":
    main()
