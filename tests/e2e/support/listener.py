"""A loopback port that records who connects and what they send."""
import socketserver
import threading

from .waiting import PATIENCE, wait_until

EMPTY_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class LoopbackServer(socketserver.ThreadingTCPServer):
    """Serves from a thread, on a port that the kernel picks, until it is closed."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.host, self.port = self.server_address
        self.origin = f"{'https' if tls else 'http'}://{self.host}:{self.port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Recorder(socketserver.BaseRequestHandler):
    def handle(self):
        received = self.server.records[self.request]
        self.request.settimeout(PATIENCE)
        answered = False
        try:
            while piece := self.request.recv(65536):
                received += piece
                if not answered and b"\r\n\r\n" in received:
                    self.request.sendall(self.server.response)
                    answered = True
        except OSError:
            pass


class Listener(LoopbackServer):
    """Answers anything shaped like an HTTP request with `response`."""

    def __init__(self, response=EMPTY_RESPONSE):
        self.response = response
        self.records = {}
        super().__init__(Recorder)
        self.url = self.origin + "/"

    def process_request(self, request, client_address):
        self.records[request] = bytearray()
        super().process_request(request, client_address)

    @property
    def connections(self):
        """The bytes received so far, one entry for each connection."""
        return [bytes(received) for received in list(self.records.values())]

    def wait_for(self, part=b""):
        """Waits for a connection that has sent `part`."""
        wait_until(lambda: any(part in received for received in self.connections), f"a connection with {part!r}")
