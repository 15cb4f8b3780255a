"""Both ends of large transfers. The server sends back what it gets.

usage: bulk.py serve | bulk.py CONNECTIONS PORT [urgent|reset]
"""
import concurrent.futures
import random
import socket
import struct
import sys
import threading

BYTES = 4_000_000


def echo(peer):
    with peer:
        while piece := peer.recv(1 << 20):
            if b"RESET ME" in piece:
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                return
            peer.sendall(piece)


def serve():
    server = socket.create_server(("127.0.0.1", 0), backlog=100)
    print(server.getsockname()[1], flush=True)
    while True:
        threading.Thread(target=echo, args=[server.accept()[0]]).start()


def send(peer, data, twist):
    peer.sendall(data[:BYTES // 2])
    if twist == "urgent":
        peer.send(b"!", socket.MSG_OOB)
    peer.sendall(data[BYTES // 2:])
    if twist != "reset":
        peer.shutdown(socket.SHUT_WR)


def exchange(seed, port, twist=None):
    data = random.Random(seed).randbytes(BYTES)
    peer = socket.create_connection(("127.0.0.1", int(port)), timeout=30)
    threading.Thread(target=send, args=[peer, data, twist]).start()
    replies = peer.makefile("rb")
    assert replies.read(BYTES) == data
    if twist == "reset":
        peer.sendall(b"RESET ME")
    try:
        return "end" if replies.read() == b"" else "more"
    except ConnectionResetError:
        return "reset"


if sys.argv[1] == "serve":
    serve()
count = int(sys.argv[1])
with concurrent.futures.ThreadPoolExecutor(count) as pool:
    print(*set(pool.map(lambda seed: exchange(seed, *sys.argv[2:]), range(count))))
