"""A scripted model on loopback that speaks the wire formats of Gemini, Ollama and OpenAI.

    with ModelServer(answer("ls -a"), "some prose", Refuse(429, "slow down")) as server:
        cli("list files", env=server.settings("ollama"))  # or open Connection(server.backend("ollama"))
        assert "list files" in server.requests[0].text

Each chat request takes the next turn of the script, and the last turn repeats.
"""

import json
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from ai_cli.core.records import Backend

BACKENDS = ("gemini", "ollama", "openai")
KEY = "test-key-0123456789"
MODEL = "test-model"
TOKENS = 100, 7  # of every prompt and every reply
SIGNATURE = "c2lnbmVkIHRob3VnaHQ="


def answer(command, explanation="Does what was asked.", **more):
    """The text of a model that follows the schema."""
    return json.dumps({"command": command, "explanation": explanation, **more})


class Say(NamedTuple):
    """A reply. A plain string in a script stands for one that is not cut off."""

    text: str
    cut_off: bool = False
    logprobs: tuple = ()  # pairs of a token and its log probability


class Refuse(NamedTuple):
    """An error in the back end's own shape. `extra` joins the fields of Gemini's or OpenAI's error."""

    status: int
    message: str = "refused"
    headers: dict | None = None
    extra: dict | None = None


class Raw(NamedTuple):
    """Exactly this body."""

    body: str
    status: int = 200
    content_type: str = "application/json"


def stream(*events):
    """Server-sent events."""
    return Raw(
        "".join(f"data: {json.dumps(event)}\n\n" for event in events), content_type="text/event-stream"
    )


class Stall(NamedTuple):
    """No answer until the client hangs up. With `trickle`, a byte of one every 50 ms."""

    trickle: bool = False


class Request(NamedTuple):
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def messages(self):
        """(role, text) pairs, the system's first, whatever the wire format."""
        if "messages" in self.body:
            return [(message["role"], message["content"]) for message in self.body["messages"]]
        roles = {"user_input": "user", "model_output": "assistant"}
        steps = [step for step in self.body["input"] if step["type"] in roles]
        turns = [(roles[step["type"]], step["content"][0]["text"]) for step in steps]
        return [("system", self.body["system_instruction"]), *turns]

    @property
    def text(self):
        return "\n".join(text for _, text in self.messages)


class ModelServer(ThreadingHTTPServer):
    def __init__(self, *script, models=(MODEL,)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script)
        self.models = list(models)
        self.remote = []  # those of the models that Ollama passes on to another host
        self.requests = []  # chat requests only
        self.loaded = []  # the models that Ollama was asked to load
        self.window = 4096  # with which Ollama loads a model, unless it is told another
        self.running = {}  # the windows of the models that Ollama has in memory
        self.routes = {}  # more paths, or other answers, as JSON or `Raw`; None for a 404
        self.pulled = []
        self.pull_error = None
        self.connections = 0
        self.stalling = threading.Event()
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def backend(self, name, **changes):
        url = f"{self.url}/v1" if name == "openai" else self.url
        return Backend(name, MODEL, url, None if name == "ollama" else KEY, timeout=20)._replace(**changes)

    def settings(self, name):
        """The environment variables that point ai-cli at this server."""
        return {
            "gemini": {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": KEY, "GEMINI_MODEL": MODEL},
            "ollama": {"OLLAMA_API_URL": self.url, "OLLAMA_MODEL": MODEL},
            "openai": {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": MODEL},
        }[name]


def stopped_server():
    """A server whose port now refuses connections."""
    server = ModelServer()
    server.server_close()
    return server


def _gemini(say):
    output = {"type": "model_output", "content": [{"type": "text", "text": say.text}]}
    steps = [{"type": "thought", "signature": SIGNATURE}, output]
    usage = {"total_input_tokens": TOKENS[0], "total_output_tokens": TOKENS[1] - 2, "total_thought_tokens": 2}
    return {"id": "1", "status": "incomplete" if say.cut_off else "completed", "steps": steps, "usage": usage}


def _logprobs(say):
    return [{"token": token, "logprob": logprob} for token, logprob in say.logprobs]


def _ollama(say):
    message = {"role": "assistant", "content": say.text}
    return {
        "model": MODEL,
        "message": message,
        "done": True,
        "logprobs": _logprobs(say),
        "prompt_eval_count": TOKENS[0],
        "eval_count": TOKENS[1],
        "done_reason": "length" if say.cut_off else "stop",
    }


def _openai(say):
    message = {"role": "assistant", "content": say.text}
    choice = {"index": 0, "message": message, "finish_reason": "length" if say.cut_off else "stop"}
    choice["logprobs"] = {"content": _logprobs(say)} if say.logprobs else None
    usage = {"prompt_tokens": TOKENS[0], "completion_tokens": TOKENS[1]}
    return {"id": "1", "object": "chat.completion", "model": MODEL, "choices": [choice], "usage": usage}


def _responses(say):
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": say.text}]}
    usage = {"input_tokens": TOKENS[0], "output_tokens": TOKENS[1]}
    return {"status": "incomplete" if say.cut_off else "completed", "output": [message], "usage": usage}


_FORMATS = {
    "/v1/interactions": _gemini,
    "/v1beta/interactions": _gemini,
    "/api/chat": _ollama,
    "/v1/chat/completions": _openai,
    "/v1/responses": _responses,
}
_NOT_FOUND = Raw("404 page not found", 404, "text/plain")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        names = self.server.models
        remote = {name: {"remote_host": "https://cloud.example:443"} for name in self.server.remote}
        running = [{"model": name, "context_length": size} for name, size in self.server.running.items()]
        lists = {
            "/api/ps": {"models": running},
            "/api/tags": {
                "models": [{"name": name, "model": name, **remote.get(name, {})} for name in names]
            },
            # Gemini's list and OpenAI's share a path.
            "/v1/models": {
                "data": [{"id": name, "object": "model"} for name in names],
                "models": [{"name": f"models/{name}"} for name in names],
            },
        }
        self._send_route(lists)

    def _send_route(self, routes):
        found = (routes | self.server.routes).get(self.path.partition("?")[0])
        self._send(
            found if isinstance(found, Raw) else _NOT_FOUND if found is None else Raw(json.dumps(found))
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        if path in _FORMATS:
            self._chat(_FORMATS[path], body)
        elif path == "/api/pull":
            self._pull(body["model"])
        elif path == "/api/generate" and not body.get("prompt"):
            self.server.loaded.append(body["model"])
            self.server.running[body["model"]] = body.get("options", {}).get("num_ctx", self.server.window)
            self._send(Raw(json.dumps({"model": body["model"], "response": "", "done": True})))
        else:
            self._send_route({})

    def _chat(self, wire, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Request(self.path, headers, body))
        script = self.server.script
        self._answer(wire, script.pop(0) if len(script) > 1 else script[0])

    def _answer(self, wire, turn):
        match turn:
            case str(text):
                self._send(Raw(json.dumps(wire(Say(text)))))
            case Say() as say:
                self._send(Raw(json.dumps(wire(say))))
            case Refuse(status, message, headers, extra):
                error = message if wire is _ollama else {"code": status, "message": message, **(extra or {})}
                self._send(Raw(json.dumps({"error": error}), status), headers)
            case Raw() as raw:
                self._send(raw)
            case Stall(trickle):
                self._stall(trickle)

    def _pull(self, model):
        parts = [{"status": "pulling", "digest": "a", "total": 2000, "completed": n} for n in (0, 1000, 2000)]
        if self.server.pull_error:
            parts.append({"error": self.server.pull_error})
        else:
            parts.append({"status": "success"})
            self.server.pulled.append(model)
            self.server.models.append(model)
        self._send(Raw("".join(json.dumps(part) + "\n" for part in parts), 200, "application/x-ndjson"))

    def _send(self, raw, headers=None):
        data = raw.body.encode()
        self._start(
            raw.status, {"Content-Type": raw.content_type, "Content-Length": len(data), **(headers or {})}
        )
        self.wfile.write(data)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stall(self, trickle):
        if trickle:
            self._start(200, {"Content-Type": "application/json", "Content-Length": 1_000_000})
        self.server.stalling.set()
        with suppress(ConnectionError):
            # The request has been read, so the socket becomes readable only by being closed.
            while not select.select([self.connection], [], [], 0.05)[0]:
                if self.server.closing.is_set():
                    return
                if trickle:
                    self.wfile.write(b" ")
        self.server.hung_up.set()

    def log_message(self, *_):
        pass
