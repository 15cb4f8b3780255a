#!/usr/bin/env python3
"""A name server on 127.0.0.1:53 that gives every name one IPv4 address.

usage: names.py ADDRESS LOG
It creates LOG once it listens, and adds each name whose IPv4 address is asked for.
"""
import socket
import struct
import sys

HEADER_SIZE = 12
TYPE_A = b"\0\1"

address, log_path = sys.argv[1:]
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
with open(log_path, "wb", buffering=0) as log:
    while True:
        query, client = server.recvfrom(512)
        labels, at = [], HEADER_SIZE
        while length := query[at]:
            labels.append(query[at + 1:at + 1 + length])
            at += 1 + length
        answer = b""
        if query[at + 1:at + 3] == TYPE_A:
            log.write(b".".join(labels) + b"\n")
            answer = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
        header = query[:2] + struct.pack("!HHHHH", 0x8180, 1, bool(answer), 0, 0)
        server.sendto(header + query[HEADER_SIZE:at + 5] + answer, client)
