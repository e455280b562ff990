"""A scripted model endpoint on loopback. It records each request, and refuses those that real APIs refuse."""
import collections
import http.server
import json
import threading

from . import chat, messages, responses
from .listener import LoopbackServer
from .replies import Answer, Overflow, Response, Stall, raw, status
from .waiting import wait_until

FORMATS = {"chat": chat, "messages": messages, "responses": responses}
APIS = list(FORMATS)


def strict_json(data):
    def unique(pairs):
        if len(dict(pairs)) != len(pairs):
            raise ValueError("a key is repeated")
        return dict(pairs)

    def refuse(name):
        raise ValueError(f"{name} is not JSON")

    value = json.loads(data.decode("utf-8"), object_pairs_hook=unique, parse_constant=refuse)
    json.dumps(value, ensure_ascii=False).encode("utf-8")  # Fails on a lone surrogate.
    return value


class Request:
    def __init__(self, wire, method, path, headers, body):
        self.wire = wire
        self.method = method
        self.path = path
        self.headers = headers
        self.body = body

    @property
    def json(self):
        return strict_json(self.body)

    @property
    def tool_results(self):
        """The text of every tool result in the history, oldest first."""
        return self.wire.tool_results(self.json)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        try:
            super().handle()
        except OSError:
            pass  # Clients hang up on purpose: interrupts, time limits, refused certificates.

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.server.wire, self.command, self.path, self.headers, body)
        number, step = self.server.next_step(request)
        if isinstance(step, Overflow):
            step = self.server.wire.overflow()
        if isinstance(step, Response):
            self.respond(step)
            return
        stall = step if isinstance(step, Stall) else None
        text, rest = self.server.wire.stream(stall.answer if stall else step, request.json, number,
                                             self.server.issued)
        pause_at = None if not stall else len(text) if stall.after is None else stall.after
        self.respond(raw(*text, *rest), stall, pause_at)

    def do_GET(self):
        if not self.path.partition("?")[0].endswith("/models"):
            self.do_POST()
            return
        request = Request(self.server.wire, self.command, self.path, self.headers, b"")
        self.server.listings.append(request)
        page = self.server.models(request) if callable(self.server.models) else self.server.models
        self.respond(page if isinstance(page, Response) else raw(json.dumps(page).encode()))

    def respond(self, response, stall=None, pause_at=None):
        head = [f"HTTP/1.1 {response.status} Scripted", "Transfer-Encoding: chunked"]
        head += [f"{name}: {value}" for name, value in response.headers.items()]
        parts = [b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in response.chunks if chunk]
        parts.append(b"0\r\n\r\n" if response.complete else b"")
        parts[0] = "\r\n".join(head).encode("latin-1") + b"\r\n\r\n" + parts[0]
        for index, part in enumerate(parts):
            if index == pause_at:
                self.server.hold(stall)
            self.wfile.write(part)
        self.close_connection = not response.complete


class MockModel(LoopbackServer):
    """`tls` is an ssl.SSLContext. `requests` has all that came; `rejections` says why any was refused."""

    def __init__(self, api="chat", tls=None):
        self.api = api
        self.wire = FORMATS[api]
        self.steps = collections.deque()
        self.requests = []
        self.listings = []  # The requests for the list of models, which are not among `requests`.
        self.models = status(404)  # That list: JSON, a reply, or a function from the Request to either.
        self.rejections = []
        self.stalls = []
        self.issued = {}
        self.lock = threading.Lock()
        super().__init__(Handler, tls)
        self.name = "mock-model"
        self.url = self.origin + self.wire.BASE_PATH
        self.flags = ["--base-url", self.url, "--model", self.name] + ([] if api == "chat" else ["--api", api])

    def script(self, *steps):
        """Adds one step for each coming request: a reply, or a function from the Request to a reply."""
        self.steps.extend(steps)
        return self

    @property
    def tool_results(self):
        """What the model had been told of its calls by the last request."""
        return self.requests[-1].tool_results

    def saw(self, text):
        """Whether `text` was in any request, plainly or with JSON's escapes."""
        spellings = {text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        return any(each.encode() in request.body for request in self.requests for each in spellings)

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.requests) >= count, f"request {count} to the model")

    def check(self, request):
        if (request.method, request.path) != ("POST", self.wire.PATH):
            raise ValueError(f"no route for {request.method} {request.path}")
        if request.headers.get_content_type() != "application/json":
            raise ValueError("the content type is not application/json")
        self.wire.check(request.json, request.headers, self.issued)
        if not self.steps:
            raise ValueError("the script has no step left")

    def next_step(self, request):
        with self.lock:
            self.requests.append(request)
            number = len(self.requests)
            try:
                self.check(request)
                step = self.steps.popleft()
                return number, step if isinstance(step, (Answer, Overflow, Response, Stall)) else step(request)
            except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
                self.rejections.append(f"request {number}: {type(error).__name__}: {error}")
                return number, status(400, self.rejections[-1], type="invalid_request_error")

    def hold(self, stall):
        self.stalls.append(stall)
        stall.reached.set()
        stall.released.wait()

    def close(self):
        super().close()
        for stall in self.stalls:
            stall.release()
