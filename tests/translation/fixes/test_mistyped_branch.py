from fixing import fixed
from scratch import shell


def test_the_one_branch_that_fits_unless_work_could_be_lost():
    shell(
        "git init -qb main; > maim; git add .; git -c user.name=t -c user.email=t@t.invalid commit -qm a;"
        "rm maim; git branch feature/login; git update-ref refs/remotes/origin/release HEAD"
    )
    cases = {
        "git checkout feature/logn": "git checkout feature/login",
        "git switch login": "git switch feature/login",
        "git switch relaese": "git switch release",
        "git rebase origin/relase": "git rebase origin/release",
        "git checkout maim": None,  # a deleted file
        "git checkout -b mian": None,
        "git branch -D feature/logn": None,
        "git push -f origin mian": None,
    }
    assert {typed: fixed(typed, 1) for typed in cases} == cases
