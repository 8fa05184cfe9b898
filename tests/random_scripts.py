"""Random scripts whose parallel subshells collide on a few paths. They stay within the working folder."""

PATHS = ["a", "b", "c", "d", "e", "d/a", "d/b", "d/s", "d/s/a", "e/a"]
SET_UP = """
mkdir -p d/s e; for f in a b d/a d/s/a e/a; do echo "was $f" > $f; done
ln b d/b; head -c 1100000 /dev/zero > c; chmod 640 a; find . -exec touch -d @1600000000 {} +
"""
_STEPS = [
    "echo $RANDOM > {0}",
    "echo $RANDOM >> {0}",
    "rm -f {0}",
    "rm -rf {0}",
    "rmdir {0}",
    "mkdir -p {0}",
    "mv -f {0} {1}",
    "mv -fT {0} {1}",
    "cp -f {0} {1}",
    "cp -RPT {0} {1}",
    "ln -f {0} {1}",
    'ln -sfnT "$PWD"/{0} {1}',
    "chmod 600 {0}",
    "chmod 555 {0}",
    "chmod 755 {0}",
    "touch {0}",
    "truncate -s 3 {0}",
    "sed -i s/was/is/ {0}",
    "{{ rm -f {0}; echo late >&3; }} 3>> {0}",
    "echo $RANDOM 1<> {0}",
    "echo $RANDOM | dd of=c bs=1000 seek=$((RANDOM % 1200)) conv=notrunc",
    "{{ sleep 0.01; }} 3>> {0}",
]


def random_script(random):
    def steps():
        chosen = random.choices(_STEPS, k=random.randint(2, 8))
        return "; ".join(step.format(*random.sample(PATHS, 2)) for step in chosen)

    subshells = " ".join(f"({steps()}) &" for _ in range(random.randint(1, 4)))
    closing = random.choice(["", "", "", "; chmod 600 d", "; chmod 600 d/s e"])
    return f"exec 2> /dev/null; {subshells} wait{closing}"
