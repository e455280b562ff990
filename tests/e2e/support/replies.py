"""The steps of a mock model's script. They name no API: a wire format turns an Answer into bytes."""
import json
import threading
from dataclasses import dataclass, field


@dataclass
class Call:
    name: str
    arguments: str


@dataclass
class Answer:
    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    finish: str = None
    usage: tuple = (10, 5)


@dataclass
class Response:
    status: int
    headers: dict
    chunks: list
    complete: bool = True


class Overflow:
    pass


@dataclass
class Stall:
    answer: Answer
    after: int
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


def say(text, **details):
    """A final answer. `details` are `reasoning`, `finish` (such as "length") and `usage` (input, output)."""
    return Answer(text=text, **details)


def call(tool, raw_arguments=None, /, **arguments):
    """An answer with one tool call. `raw_arguments` is sent as it is, so it can be broken JSON."""
    return Answer(calls=[Call(tool, json.dumps(arguments) if raw_arguments is None else raw_arguments)])


def calls(*answers, **details):
    """One answer with the calls of several `call(...)`. `details` are as for `say`, and `text`."""
    return Answer(calls=[each for answer in answers for each in answer.calls], **details)


def status(code, message="scripted failure", headers=None, body=None, **error):
    """An HTTP error. `error` adds fields to the error object; `body` replaces it with bytes."""
    if body is None:
        body = json.dumps({"error": {"message": message, "type": "error", "code": None, **error}}).encode()
    return Response(code, {"Content-Type": "application/json", **(headers or {})}, [body])


def overflow():
    """The error for a conversation that does not fit the context, in the API's own form."""
    return Overflow()


def raw(*chunks, complete=True):
    """A 200 stream of these chunks: bytes and text as they are, a dict as a `data:` event.

    With `complete=False` the connection drops before the body's end.
    """
    def encode(chunk):
        if isinstance(chunk, dict):
            chunk = f"data: {json.dumps(chunk)}\n\n"
        return chunk.encode() if isinstance(chunk, str) else chunk
    return Response(200, {"Content-Type": "text/event-stream"}, [encode(chunk) for chunk in chunks], complete)


def redirect(location, code=307):
    return Response(code, {"Location": location}, [])


def stall(answer=None, after=None):
    """Sends the answer's text, or `after` events (0: not even headers), then the rest on `.release()`."""
    return Stall(answer or Answer(), 0 if answer is None else after)
