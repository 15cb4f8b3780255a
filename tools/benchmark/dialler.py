"""Runs the trial that each line of stdin names, and prints its seconds.

usage: dialler.py PORT
A line is a trial and a host: `connect`, `hold`, `down`, `up`, `tunnel_down` or `tunnel_up`.
"""
import os
import resource
import socket
import sys
import time
from collections.abc import Callable

BYTES = 500 * 1000 * 1000
BLOCK_BYTES = 1000 * 1000
HELD = 1000


def dial(host: str) -> socket.socket:
    return socket.create_connection((host, int(sys.argv[1])))


def dial_proxy(host: str) -> socket.socket:
    peer = socket.create_connection(('127.0.0.1', int(os.environ['HTTPS_PROXY'].split(':')[2])))
    peer.sendall(f'CONNECT {host}:{sys.argv[1]} HTTP/1.1\r\n\r\n'.encode())
    assert b' 200 ' in peer.recv(100)
    return peer


def download(peer: socket.socket) -> list[socket.socket]:
    room = bytearray(BLOCK_BYTES)
    peer.sendall(b'%d\n' % BYTES)
    assert sum(iter(lambda: peer.recv_into(room), 0)) == BYTES
    return [peer]


def upload(peer: socket.socket) -> list[socket.socket]:
    block = b'-1'.ljust(BLOCK_BYTES)
    for _ in range(BYTES // BLOCK_BYTES):
        peer.sendall(block)
    peer.shutdown(socket.SHUT_WR)
    assert int(peer.recv(100)) == BYTES
    return [peer]


def connect(host: str) -> list[socket.socket]:
    return [dial(host)]


def hold(host: str) -> list[socket.socket]:
    peers = [dial(host) for _ in range(HELD)]
    for peer in peers:
        peer.sendall(b'1\n')
    assert all(peer.recv(1) for peer in peers)
    return peers


TRIALS: dict[str, Callable[[str], list[socket.socket]]] = {
    'connect': connect, 'hold': hold,
    'down': lambda host: download(dial(host)), 'up': lambda host: upload(dial(host)),
    'tunnel_down': lambda host: download(dial_proxy(host)),
    'tunnel_up': lambda host: upload(dial_proxy(host))}

resource.setrlimit(resource.RLIMIT_NOFILE, (2 * HELD, 2 * HELD))
for line in sys.stdin:
    name, target = line.split()
    began = time.perf_counter()
    opened = TRIALS[name](target)
    seconds = time.perf_counter() - began
    for one in opened:
        one.close()
    print(seconds, flush=True)
