"""The answers for variables, start-up files and ways to run a command do what they say, in bash."""

import os
import subprocess

import pytest

from ai_cli.core.records import Place
from ai_cli.translation.mapper import translate
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.render import commands


@pytest.fixture
def run(tmp_path):
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "SHELL": "/bin/bash"}

    def run(request, before=":", after=":"):
        script = "\n".join((before, translate(request, Place(str(tmp_path), env)).command, after))
        return subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=env, text=True).strip()

    return run


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("print the variable name without its extension", "a  */b.tar"),
        ("count the characters in the variable name", "13"),
        ('check if the variable name starts with "*"', "no"),
        ('print the part of the variable name after the last "/"', "b.tar.gz"),
    ],
)
def test_a_variables_value_is_neither_split_nor_expanded(run, words, printed):
    assert run(words, before="name='a  */b.tar.gz'") == printed


def test_text_in_an_expansion_stays_text(run):
    assert run('replace "/" with "&*" in the variable name', "name=a/b", 'echo "$name"') == "a&*b"


def test_a_lasting_setting_reaches_a_new_shell_and_keeps_the_last_line(run, tmp_path):
    (tmp_path / ".bashrc").write_text("OLD=kept")
    after = '. ~/.bashrc; echo "$OLD $NOTE"'
    assert run('set the variable NOTE to "it\'s; ok" permanently', after=after) == "kept it's; ok"


def test_a_command_that_sets_a_variable_runs_under_another_program(run):
    assert run('run "WORD=hi printenv WORD" with low priority') == "hi"


def test_both_parallel_commands_run_in_the_folder_of_the_step_before(run, tmp_path):
    (tmp_path / "src").mkdir()
    run('go to src and run "touch a" and "touch b" in parallel')
    assert sorted(os.listdir(tmp_path / "src")) == ["a", "b"]


def test_only_an_identifier_may_stand_in_double_quotes(tmp_path):
    env = Environment(Place(str(tmp_path), {}), "gnu", is_root=False)
    with pytest.raises(commands.CommandError):
        commands.check('echo "${name|lower}"', ["name"])
    with pytest.raises(Declined):
        commands.fill('echo "${name|identifier}"', {"name": "(date)"}, env)
