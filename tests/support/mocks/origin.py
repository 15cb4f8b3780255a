#!/usr/bin/env python3
"""A web server on loopback for the proxy to reach, and a stand-in for the caller's own proxy.

usage: origin.py FOLDER [--tls CERT KEY] [--address IP] [--port N] [--relay-to PORT]
                        [--wants AUTHORIZATION]

It announces its port and logs requests as the scripted providers do. Paths:
  /bytes/N, /chunks/N   N bytes, with a length or in chunks
  /cut                  hangs up in mid-body          /status/N   an empty reply with that status
  /early                answers 413 without reading   /endless    a byte now and then, for ever
  /git/...              git's smart HTTP, from FOLDER/git
  /files/NAME           FOLDER/files/NAME, or NAME.json, or NAME/index.html
  /redirect/?URL        redirects there
  /quote/HOW            the Authorization header in several forms, in `pieces` or with `gzip`
  anything else         JSON: the request's method, target and headers, its body's size and SHA-256
With --wants it answers 401 unless the Authorization header is that.
With --relay-to it is a proxy that takes every request and tunnel to that port of the loopback.
"""
import argparse
import gzip
import hashlib
import json
import mimetypes
import os
import select
import socket
import subprocess
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler

import scripted

BLOCK = bytes(range(256)) * 256


class Origin(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.serve
        raise AttributeError(name)

    def pieces(self):
        if self.headers.get("transfer-encoding"):
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        left = int(self.headers.get("content-length", 0))
        while left and (piece := self.rfile.read(min(left, len(BLOCK)))):
            left -= len(piece)
            yield piece

    def begin(self, status, *headers):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def send(self, status, data, *headers):
        self.begin(status, ("content-length", len(data)), *headers)
        if self.command != "HEAD":
            self.wfile.write(data)

    def serve(self):
        self.seen = {"method": self.command, "path": self.path,
                     "client_port": self.client_address[1],
                     "headers": {name.lower(): value for name, value in self.headers.items()}}
        with open(os.path.join(options.folder, "requests.jsonl"), "a") as log:
            log.write(json.dumps(self.seen) + "\n")
        if options.wants and self.headers.get("authorization") != options.wants:
            return self.send(401, b"", ("connection", "close"))
        if options.relay_to:
            return self.relay()
        name, _, rest = self.path[1:].partition("/")
        getattr(self, "path_" + name, self.echo)(rest)

    def echo(self, _):
        digest, size = hashlib.sha256(), 0
        for piece in self.pieces():
            digest.update(piece)
            size += len(piece)
        answer = dict(self.seen, size=size, sha256=digest.hexdigest())
        self.send(200, json.dumps(answer).encode(), ("set-cookie", "a=1"), ("set-cookie", "b=2"))

    def path_bytes(self, size):
        self.begin(200, ("content-length", size))
        for at in range(0, 0 if self.command == "HEAD" else int(size), len(BLOCK)):
            self.wfile.write(BLOCK[:int(size) - at])

    def path_chunks(self, size):
        self.begin(200, ("transfer-encoding", "chunked"))
        if self.command != "HEAD":
            for at in range(0, int(size), len(BLOCK)):
                piece = BLOCK[:int(size) - at]
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")

    def path_cut(self, _):
        self.begin(200, ("transfer-encoding", "chunked"))
        self.wfile.write(b"4\r\nhalf\r\n")
        self.close_connection = True

    def path_status(self, status):
        self.send(int(status), b"", ("location", "http://elsewhere.test/"))

    def path_early(self, _):
        self.send(413, b"too large", ("connection", "close"))
        for _ in self.pieces():
            pass

    def path_endless(self, _):
        self.begin(200, ("connection", "close"))
        try:
            while True:
                self.wfile.write(b".")
                time.sleep(0.02)
        except OSError:
            open(os.path.join(options.folder, "hung-up"), "w").close()

    def path_files(self, name):
        base = os.path.join(options.folder, "files", name)
        path = next(filter(os.path.isfile, [base, base + ".json", base + "/index.html"]), base)
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        with open(path, "rb") as file:
            self.send(200, file.read(), ("content-type", kind))

    def path_redirect(self, rest):
        self.send(302, b"", ("location", rest.partition("?")[2]))

    def path_quote(self, how):
        key = self.headers["authorization"]
        forms = {"plain": key, "json": key.replace("/", "\\/"), "url": urllib.parse.quote(key, "")}
        body = "".join(f"{name}: {form}\n" for name, form in forms.items()).encode()
        headers = ("x-quoted", key), ("set-cookie", "session=1")
        if how == "gzip":
            return self.send(200, gzip.compress(body), ("content-encoding", "gzip"), *headers)
        self.begin(200, ("content-length", len(body)), *headers)
        for at in range(0, len(body), 5):
            self.wfile.write(body[at:at + 5])
            time.sleep(0.002)

    def path_git(self, rest):
        path, _, query = rest.partition("?")
        variables = {"GIT_PROJECT_ROOT": os.path.join(options.folder, "git"), "REMOTE_USER": "test",
                     "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": "/" + path, "QUERY_STRING": query,
                     "REQUEST_METHOD": self.command,
                     "CONTENT_TYPE": self.headers.get("content-type", ""),
                     "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", "")}
        output = subprocess.run(["git", "http-backend"], input=b"".join(self.pieces()), check=True,
                                env={**os.environ, **variables}, stdout=subprocess.PIPE).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        self.send(200, body, *(line.split(": ") for line in head.decode().split("\r\n")))

    def relay(self):
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", options.relay_to)) as server:
            if self.command == "CONNECT":
                self.begin(200)
            else:
                path = self.path if self.path[0] == "/" else "/" + self.path.split("/", 3)[3]
                lines = [f"{self.command} {path} HTTP/1.1", "connection: close",
                         *(f"{name}: {value}" for name, value in self.headers.items()), "", ""]
                server.sendall("\r\n".join(lines).encode() + b"".join(self.pieces()))
            other = {server: self.connection, self.connection: server}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(len(BLOCK))):
                    return
                other[source].sendall(data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("--tls", nargs=2, metavar=("CERT", "KEY"))
    parser.add_argument("--address", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--relay-to", type=int)
    parser.add_argument("--wants")
    options = parser.parse_args()
    if ":" in options.address:
        scripted.Server.address_family = socket.AF_INET6
    server = scripted.Server((options.address, options.port), Origin)
    open(os.path.join(options.folder, "requests.jsonl"), "w").close()
    if options.tls:
        server.secure(*options.tls)
    server.announce(options.folder)
    server.serve_forever()
