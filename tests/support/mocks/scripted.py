"""What the scripted providers share. They listen on loopback and never open a connection.

usage: mock_API.py SCRIPT.json FOLDER [--port N] [--tls CERT KEY]

Once it listens, a mock prints its port and writes it to FOLDER/port. Before it answers a request
it adds a line to FOLDER/requests.jsonl: {method, path, headers, body, client_port, status, tokens}.
Header names are in lower case. `tokens` is what the reply serves, in a receipt's terms, or null.
With "omit_bodies" in the script, `body` is null, which keeps the log of a long conversation small.

Each model request takes the script's next turn. In every API a turn may have:
  status, message, headers   an HTTP error. {key} in a message or header is the request's key.
  model                      the model that the reply claims (the one requested)
  delay                      seconds to wait before the headers
  stall                      seconds to wait in mid-stream
  hold                       a path: wait in mid-stream until it exists
  raw, content_type          a list of strings, sent as they are, one chunk each
  pings                      keep the stream alive N times, a tenth of a second apart
  gzip                       compress a plain reply, whatever the request accepts
  repeat                     serve this turn N times
"""
import argparse
import gzip
import json
import os
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer

# Each API's clients find their own member.
MODEL_LIST = {"object": "list", "data": [{"id": "m"}], "has_more": False, "models": []}


def tokens(fresh, cache_read, cache_write, output):
    return {"input_tokens": fresh, "cache_read_tokens": cache_read,
            "cache_write_tokens": cache_write, "output_tokens": output,
            "total_tokens": fresh + cache_read + cache_write + output}


class Provider(BaseHTTPRequestHandler):
    """A subclass defines answer() and error_body(status, turn)."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()
    taken = {}

    def log_message(self, *_):
        pass

    def serve(self):
        self.raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.route = self.path.split("?")[0]
        try:
            self.body = json.loads(self.raw)
        except ValueError:
            self.body = {}
        if self.command == "GET" and self.route.endswith("/models"):
            self.record(200)
            return self.send_json(200, MODEL_LIST, {})
        self.answer()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_CONNECT = serve

    def take(self, turns, queue="", last_repeats=True):
        """The request's number among all model requests, and its turn or None."""
        turns = [turn for turn in turns for _ in range(turn.get("repeat", 1))]
        with self.lock:
            index = self.taken.get(queue, 0)
            self.taken[queue] = index + 1
            number = sum(self.taken.values())
        if index < len(turns):
            return number, turns[index]
        return number, turns[-1] if last_repeats and turns else None

    def record(self, status, served=None, **more):
        entry = {"method": self.command, "path": self.path, "body": self.body,
                 "headers": {name.lower(): value for name, value in self.headers.items()},
                 "client_port": self.client_address[1], "status": status, "tokens": served, **more}
        if self.server.script.get("omit_bodies"):
            entry["body"] = None
        with self.lock, open(os.path.join(self.server.folder, "requests.jsonl"), "a") as log:
            log.write(json.dumps(entry) + "\n")

    def with_key(self, text):
        names = ("x-api-key", "x-goog-api-key", "api-key", "x-amz-security-token", "authorization")
        return text.replace("{key}", next(filter(None, map(self.headers.get, names)), ""))

    def begin(self, status, headers, turn):
        time.sleep(turn.get("delay", 0))
        self.send_response(status)
        for name, value in {**headers, **turn.get("headers", {})}.items():
            self.send_header(name, self.with_key(str(value)))
        self.end_headers()

    def send_json(self, status, value, turn):
        data = self.with_key(json.dumps(value)).encode()
        headers = {"content-type": "application/json"}
        if turn.get("gzip"):
            data, headers["content-encoding"] = gzip.compress(data), "gzip"
        self.begin(status, {**headers, "content-length": len(data)}, turn)
        if self.command != "HEAD":
            self.wfile.write(data)

    def refuse(self, status, turn):
        self.record(status)
        self.send_json(status, self.error_body(status, turn), turn)

    def begin_stream(self, turn):
        self.begin(turn.get("status", 200),
                   {"content-type": turn.get("content_type", "text/event-stream"),
                    "transfer-encoding": "chunked"}, turn)

    def chunk(self, text):
        """An empty one ends the reply."""
        data = text.encode() if isinstance(text, str) else text
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def pause(self, turn):
        time.sleep(turn.get("stall", 0))
        for _ in range(turn.get("pings", 0)):
            self.chunk(": ping\n\n")
            time.sleep(0.1)
        while "hold" in turn and not os.path.exists(turn["hold"]):
            time.sleep(0.01)

    def answered_plainly(self, turn):
        """Serves a turn that is the same in every API."""
        if "raw" in turn:
            self.record(turn.get("status", 200))
            self.begin_stream(turn)
            for index, text in enumerate(turn["raw"]):
                self.chunk(self.with_key(text))
                if index == 0:
                    self.pause(turn)
            self.chunk("")
        elif "status" in turn:
            self.refuse(turn["status"], turn)
        return "raw" in turn or "status" in turn


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def server_bind(self):
        """Unlike HTTPServer's, this looks no name up."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, address)

    def announce(self, folder):
        path = os.path.join(folder, "port")
        with open(path + ".new", "w") as file:
            file.write(f"{self.server_port}\n")
        os.replace(path + ".new", path)
        print(self.server_port, flush=True)

    def secure(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True,
                                          do_handshake_on_connect=False)


def main(handler):
    parser = argparse.ArgumentParser()
    parser.add_argument("script")
    parser.add_argument("folder")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--tls", nargs=2, metavar=("CERT", "KEY"))
    options = parser.parse_args()

    server = Server(("127.0.0.1", options.port), handler)
    with open(options.script) as file:
        script = json.load(file)
    server.script = {"turns": script} if isinstance(script, list) else script
    server.folder = options.folder
    os.makedirs(options.folder, exist_ok=True)
    open(os.path.join(options.folder, "requests.jsonl"), "w").close()
    if options.tls:
        server.secure(*options.tls)
    server.announce(options.folder)
    server.serve_forever()
