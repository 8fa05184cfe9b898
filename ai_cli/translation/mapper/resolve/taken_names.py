"""Keeps a command that makes or fetches a file from overwriting one of that name."""

import os

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import Declined, NewPath, Reading, only
from ai_cli.translation.mapper.render import steps, ways
from ai_cli.translation.mapper.render.commands import as_text, describe


def with_free_name(clause: Clause) -> Clause:
    """Where the file to create has content already, asks whether to number the new one or replace that."""
    (pattern, slots), env = clause.reading, clause.env
    if not (outputs := only(str, slots.get(pattern.does.to))):
        filled = steps.slots_of(clause.reading, env, is_piped=False)
        path = describe(ways.choose(pattern, filled, env, is_piped=False).gives, filled, env)
        if taken := _in_the_way(path, env):
            raise Declined(f"{taken} is there already. Rename or move it first.", "clash")
        return clause
    filled_paths = (it for it in outputs if env.is_link(it) or env.is_folder(it) or env.text_of(it, 1))
    if not (taken := next(filled_paths, "")):
        return clause
    inputs = map(env.real, only(str, *map(slots.get, pattern.does.sources)))
    is_folder = env.is_folder(taken) and not env.is_link(taken)
    if outputs[1:] or is_folder or env.real(taken) in inputs:
        raise Declined(f"{taken} is there already. Give the new file another name.", "clash")
    folder, name = os.path.split(taken)
    stem, dot, ending = name[1:].partition(".")
    free = NewPath(env.numbered(os.path.join(folder, f"{name[0]}{stem}-"), dot + ending))
    renamed = clause._replace(reading=Reading(pattern, slots | {pattern.does.to: free}))
    question = f"{taken} is there already. Use another name, such as {free}, or replace it?"
    return clause if "over" in slots else env.either(question, renamed, clause, code="clash")


def _in_the_way(path: str, env: Environment) -> str:
    """The path, if it exists. `*.jpg` stands for the names of the files beside it, with that extension."""
    folder, star, ending = path.partition("*")
    others = (name for name in env.names_in(folder or ".") if not name.endswith(ending)) if star else ()
    paths = [folder + os.path.splitext(name)[0] + ending for name in others] if star else [path]
    return next((each for each in paths if each and env.exists(each)), "")


def check_fetched(clause: Clause) -> None:
    """What is fetched from elsewhere keeps its name, and curl, scp and docker cp overwrite without asking."""
    (pattern, slots), env = clause
    if steps.render(*clause).command.startswith("wget"):  # it numbers the new file
        return
    into = as_text(slots.get(pattern.does.into, "."), env)
    for source in filter(None, map(slots.get, pattern.does.sources)):
        name = os.path.basename(as_text(source, env).partition("?")[0].rpartition(":")[2].rstrip("/"))
        if name.strip(".") and env.exists(path := os.path.normpath(os.path.join(into, name))):
            raise Declined(
                f'{path} is there already. Add "to" and the name that the file is to get.', "clash"
            )
