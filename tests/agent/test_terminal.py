from agent.replaying import call, make_calculator, recording, run
from agent.tool_server import ToolServer
from driving import wait_until
from model_server import Stall
from terminal_driver import PROMPT, Terminal

MENDING = call("edit_file", path="calc.py", old="a - b", new="a + b")


def test_a_task_at_the_prompt_is_approved_rendered_and_undone(work):
    make_calculator(work)
    turns = recording(MENDING, "It is **mended**.\n\n- a `List<int>` <b>\n- \x1b]0;title\x07")
    with Terminal("--replay", turns) as terminal:
        terminal.expect(PROMPT).enter("/agent mend it", then="+    return a + b").expect("Write it?")
        terminal.enter("y", then="It is mended.").expect("List<int> <b>").expect("modified calc.py")
        terminal.expect(PROMPT).enter("undo 1", then="Undid agent: mend it")
        assert b"\x1b]0;title" not in terminal.raw
    assert "a - b" in (work / "calc.py").read_text()


def test_ctrl_c_stops_a_command_or_a_reply_and_keeps_the_conversation(work):
    script = run("touch begun; sleep 600"), Stall(), "Still here."
    with ToolServer(*script) as server, Terminal("agent", "--yes", env=server.settings("ollama")) as terminal:
        terminal.expect("agent>").enter("first")
        wait_until((work / "begun").exists)
        terminal.type("\x03", then="created  begun").expect("interrupted").expect("agent>").enter("second")
        assert server.stalling.wait(20)
        terminal.type("\x03", then="interrupted").expect("agent>").enter("third", then="Still here.")
        assert server.hung_up.wait(5)
        terminal.expect("agent>").enter("/agent off", then=PROMPT)
    *_, first, _, result, second, third = (m.get("content") for m in server.requests[-1].body["messages"])
    assert (first, "interrupted" in result, second, third) == ("first", True, "second", "third")
