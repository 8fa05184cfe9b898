"""A scripted model on loopback that streams words and tool calls in each back end's wire format.

A turn of the script is as in a recording, or one of `model_server`'s faults. The last one repeats.
"""

import json
import time

from model_server import MODEL, TOKENS, ModelServer, _Handler

SIGNATURE = "c2lnbmVkIHRob3VnaHQ="


class ToolServer(ModelServer):
    def __init__(self, *script, sees=True):
        super().__init__(*script)
        self.RequestHandlerClass = _Streaming
        self.routes["/api/show"] = {"capabilities": ["completion", "tools", *["vision"] * sees]}
        self.before_piece = lambda piece: None


class _Streaming(_Handler):
    def _answer(self, wire, turn):
        if isinstance(turn, str | dict):
            self._stream({"text": turn} if isinstance(turn, str) else turn)
        else:
            super()._answer(wire, turn)

    def _stream(self, turn):
        wire = {"chat": _ollama, "completions": _openai, "interactions": _gemini}[self.path.split("/")[-1]]
        number = len(self.server.requests)
        calls = [{"id": f"call-{number}-{n}", **call} for n, call in enumerate(turn.get("calls", ()))]
        self._start(200, {"Content-Type": "application/x-ndjson" if wire is _ollama else "text/event-stream"})
        for event in wire(_pieces(turn.get("text", "")), calls, turn.get("cut_off")):
            text = json.dumps(event)
            self.server.before_piece(text)
            time.sleep(turn.get("pause", 0))
            self.wfile.write((f"{text}\n" if wire is _ollama else f"data: {text}\n\n").encode())
        self.wfile.write(b"data: [DONE]\n\n" if wire is _openai else b"")


def _pieces(text):
    return [text[start : start + 8] for start in range(0, len(text), 8)]


def _argument_pieces(call):
    return _pieces(call["arguments"] if isinstance(call["arguments"], str) else json.dumps(call["arguments"]))


def _ollama(pieces, calls, cut_off):
    def part(**message):
        return {"model": MODEL, "message": {"role": "assistant", "content": "", **message}, "done": False}

    yield from (part(content=piece) for piece in pieces)
    yield from (
        part(tool_calls=[{"function": {"name": c["name"], "arguments": c["arguments"]}}]) for c in calls
    )
    counts = {"prompt_eval_count": TOKENS[0], "eval_count": TOKENS[1]}
    yield part() | {"done": True, "done_reason": "length" if cut_off else "stop", **counts}


def _openai(pieces, calls, cut_off):
    def chunk(ending=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": ending}
        return {"id": "1", "object": "chat.completion.chunk", "model": MODEL, "choices": [choice]}

    yield chunk(role="assistant")
    yield from (chunk(content=piece) for piece in pieces)
    for index, call in enumerate(calls):
        opening = {"index": index, "id": call["id"], "type": "function", "function": {"name": call["name"]}}
        yield chunk(tool_calls=[opening])
        for piece in _argument_pieces(call):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    yield chunk("length" if cut_off else "tool_calls" if calls else "stop")
    yield chunk() | {"choices": [], "usage": {"prompt_tokens": TOKENS[0], "completion_tokens": TOKENS[1]}}


def _gemini(pieces, calls, cut_off):
    steps = [({"type": "thought"}, [{"type": "thought_signature", "signature": SIGNATURE}])]
    steps += [({"type": "model_output"}, [{"type": "text", "text": piece} for piece in pieces])] * bool(
        pieces
    )
    for call in calls:
        deltas = [{"type": "arguments_delta", "arguments": piece} for piece in _argument_pieces(call)]
        steps.append(
            ({"type": "function_call", "id": call["id"], "name": call["name"], "arguments": {}}, deltas)
        )
    yield {"event_type": "interaction.created", "interaction": {"id": "1", "status": "in_progress"}}
    for index, (step, deltas) in enumerate(steps):
        yield {"event_type": "step.start", "index": index, "step": step}
        yield from ({"event_type": "step.delta", "index": index, "delta": delta} for delta in deltas)
        yield {"event_type": "step.stop", "index": index}
    status = "incomplete" if cut_off else "requires_action" if calls else "completed"
    usage = {"total_input_tokens": TOKENS[0], "total_output_tokens": TOKENS[1]}
    yield {
        "event_type": "interaction.completed",
        "interaction": {"id": "1", "status": status, "usage": usage},
    }
