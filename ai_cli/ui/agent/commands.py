"""The agent's built-ins."""

import sys
import time
from typing import TYPE_CHECKING

from ai_cli.agent import sessions
from ai_cli.agent.tasks import Agent
from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.formatting import counted
from ai_cli.core.paths import relative
from ai_cli.pipeline.frontend import Outcome
from ai_cli.run.bounds import has_sandbox
from ai_cli.ui.agent.controller import AgentController, controller_of
from ai_cli.ui.screen import Span

if TYPE_CHECKING:
    from ai_cli.ui.builtins import Call

_LISTED_OUTPUTS = 30


def agent(call: "Call") -> Outcome | None:
    controller, session = _controller(call), call.session
    has_more_lines = session.options.lasting and not (session.hook and controller.replay)
    if controller.continues:
        controller.continues = False
        _load(call, controller.agent, _latest(controller.agent))
        has_more_lines = not call.text and sys.stdin.isatty()
        if not (call.text or has_more_lines):
            return _continue_task(controller)
    if has_more_lines and call.text.lower() == "off":
        session.talks_to_agent = False
        call.console.err.line("Left the agent. Each line is a request for one command again.")
    elif has_more_lines and not call.text:
        if not controller.replay:
            controller.agent.check_model()
        _greet(call, controller)
        session.talks_to_agent = True
    elif task := call.text or (controller.replay and controller.replay.task):
        return controller.run_task(task)
    else:
        raise UsageError("usage: ai-cli agent 'TASK'")
    return None


def mode(call: "Call") -> None:
    controller = _controller(call)
    controller.chosen_mode = call.text.lower() or controller.chosen_mode
    call.console.out.line(f"agent: {controller.describe_mode()}")


def trust(call: "Call") -> None:
    workspace = _agent(call).workspace
    if call.text:
        workspace.trust(_path(call))
    for folder in (workspace.root, *workspace.trusted):
        call.console.out.line(f"writable: {folder}")


def untrust(call: "Call") -> None:
    if not call.text:
        raise UsageError("usage: /untrust PATH")
    call.console.out.line(f"not writable: {_agent(call).workspace.untrust(_path(call))}")


def network(call: "Call") -> None:
    workspace = _agent(call).workspace
    if call.text.lower() not in ("", "on", "off"):
        raise UsageError("usage: /network on|off")
    if call.text:
        workspace.has_network = call.text.lower() == "on"
    caveat = "" if has_sandbox() else ", but there is no sandbox here to enforce that"
    call.console.out.line(f"the agent's network: {'on' if workspace.has_network else f'off{caveat}'}")


def list_sessions(call: "Call") -> Outcome:
    match [word.lower() for word in call.words]:
        case ["delete", name]:
            _delete_session(call, sessions.find(name))
            return Outcome("")
        case [_, *_]:
            raise UsageError("usage: /sessions [delete N]")
    listed = sessions.listed()
    if not listed:
        call.console.notice("there is no session yet")
    for number, session in enumerate(listed, 1):
        when = time.strftime("%F %H:%M", time.localtime(session.time))
        call.console.out.line(f"{number:3}  ", Span(session.title, "bold"))
        call.console.out.line("     ", Span(f"{when} in {session.workspace}, id {session.id}", "dim"))
    return Outcome("", details=(("sessions", [session._asdict() for session in listed]),))


def load(call: "Call") -> None:
    agent = _agent(call)
    if call.session.options.goal != "run":
        raise UsageError("no session is loaded under --print or --dry-run")
    session = sessions.find(call.text) if call.text else _latest(agent)
    if session.workspace != agent.workspace.root:
        raise UsageError(f"that session's workspace is {session.workspace}; go there to load it")
    _load(call, agent, session)
    call.session.talks_to_agent = call.session.options.lasting


def reset(call: "Call") -> None:
    _agent(call).reset()
    call.console.err.line("The agent's next task begins a new conversation.")


def compact(call: "Call") -> None:
    agent = _agent(call)
    conversation, before = agent.conversation, agent.conversation.tokens
    if conversation.turns and conversation.compact(agent.room, keeps_little=True):
        agent.tally["compactions"] += 1
        call.console.err.line(
            f"The conversation went from about {before:,} tokens to {conversation.tokens:,}."
        )
    else:
        call.console.err.line("The conversation is as short as it gets.")


def stats(call: "Call") -> Outcome:
    agent, screen = _agent(call), call.console.out
    tally, conversation = agent.tally, agent.conversation
    tools = {name.removeprefix("tool "): n for name, n in tally.most_common() if name.startswith("tool ")}
    counts = (counted(tally[f"{noun}s"], noun) for noun in ("task", "step", "failure", "compaction"))
    screen.line(f"{', '.join(counts)}; {tally['seconds']:,} s")
    screen.line(f"tokens: {tally['tokens in']:,} in, {tally['tokens out']:,} out")
    screen.line(
        f"conversation: {counted(len(conversation.turns), 'turn')}, about {conversation.tokens:,} tokens"
    )
    screen.line(f"calls: {', '.join(f'{name} {count}' for name, count in tools.items()) or 'none'}")
    totals = {name.replace(" ", "_"): n for name, n in tally.items() if not name.startswith("tool ")}
    return Outcome("", details=(("stats", totals | {"calls": tools}),))


def artifacts(call: "Call") -> Outcome:
    transcript, screen = _agent(call).transcript, call.console.out
    if call.text and not (call.text.isdecimal() and len(call.text) < 10):
        raise UsageError("usage: /artifacts [N]")
    if not transcript or not transcript.outputs:
        raise AiCliError("this conversation has no output yet; /load opens the last one")
    if call.text:
        text = transcript.output(int(call.text))[1]
        screen.lines(text.expandtabs(4))
        return Outcome("", details=(("output", text),))
    for number in range(max(1, transcript.outputs - _LISTED_OUTPUTS + 1), transcript.outputs + 1):
        made, text = transcript.output(number)
        screen.line(f"{number:4}  {made}", Span(f"  {counted(len(text.splitlines()), 'line')}", "dim"))
    return Outcome("")


def init(call: "Call") -> None:
    if call.session.options.goal != "run":
        raise UsageError("nothing is created under --print or --dry-run")
    agent = _agent(call)
    made = agent.knowledge.make_project()
    for path in made:
        call.console.err.line(Span("created", "green"), f" {relative(path, call.session.place.cwd)}")
    if not made:
        call.console.err.line(f"{agent.knowledge.project} has all its files.")
    _controller(call).ask_about_trust(agent.workspace.root, asks_again=True)
    agent.read_settings()


def _latest(agent: Agent) -> sessions.Listed:
    root = agent.workspace.root
    if not (session := next((each for each in sessions.listed() if each.workspace == root), None)):
        raise AiCliError(
            f"there is no conversation to continue in {root}; `ai-cli agent 'TASK'` begins one,"
            " and /sessions lists those of all workspaces"
        )
    return session


def _load(call: "Call", agent: Agent, session: sessions.Listed) -> None:
    agent.load(session.id)
    screen, turns = call.console.err, agent.conversation.turns
    screen.line("Loaded ", Span(session.title, "bold"), f", {counted(len(turns), 'turn')}.")
    if task := agent.conversation.unfinished_task:
        screen.line("  ", Span(f"Unfinished: {task[:200]}", "dim"))
    elif turns:
        screen.lines(turns[-1].text[-1000:].strip(), "dim", indent="  ")


def _continue_task(controller: AgentController) -> Outcome:
    if not controller.agent.conversation.unfinished_task:
        raise UsageError("the last task is finished; give a new one, as in ai-cli agent --continue 'TASK'")
    return controller.run_task("")


def _delete_session(call: "Call", session: sessions.Listed) -> None:
    if call.session.options.goal != "run":
        raise UsageError("nothing is deleted under --print or --dry-run")
    agent = _agent(call)
    if agent.transcript and agent.transcript.id == session.id:
        agent.reset()
    sessions.delete(session.id)
    call.console.err.line("Deleted ", Span(session.title, "bold"))


def _greet(call: "Call", controller: AgentController) -> None:
    screen, workspace = call.console.err, controller.agent.workspace
    screen.line(f"The agent works in {workspace.root}, in mode {controller.describe_mode()}.")
    screen.line(
        Span("Each line is a task; `undo` takes back the last. `/agent off` leaves the agent.", "dim")
    )


def _path(call: "Call") -> str:
    """Completion puts quotes around a name with a space."""
    text = call.text
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"" else text


def _controller(call: "Call") -> AgentController:
    return controller_of(call.console, call.session, call.owns_input)


def _agent(call: "Call") -> Agent:
    return _controller(call).agent
