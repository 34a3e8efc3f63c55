"""Sends rounds of requests to the memcached on a Unix socket, prints a checksum of the replies, and stops it."""

import socket
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

PATH, ROUNDS = sys.argv[1], int(sys.argv[2])


def connect() -> socket.socket:
    deadline = time.monotonic() + 20
    while True:
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(PATH) == 0:
            return connection
        connection.close()
        if time.monotonic() > deadline:
            sys.exit("memcached did not start")
        time.sleep(0.001)


def client(number: int) -> int:
    # One prepared batch, so that the server does most of the work.
    pair = b"set %d:%d 0 0 8 noreply\r\n%08d\r\nget %d:%d\r\n"
    batch = b"".join(pair % (number, key, key, number, key) for key in range(500)) + b"mn\r\n"
    checksum = 0
    with connect() as connection:
        for _ in range(ROUNDS):
            connection.sendall(batch)
            reply = b""
            while not reply.endswith(b"MN\r\n"):
                reply += connection.recv(1 << 16) or sys.exit("memcached hung up")
            checksum = zlib.crc32(reply, checksum)
    return checksum


with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(client, range(4))))
with connect() as control:
    control.sendall(b"shutdown\r\n")
    control.recv(1)
# Left alone, the server notices at the next whole second, which would hide any slowdown.
with socket.socket(socket.AF_UNIX) as alarm:
    alarm.connect_ex(PATH)
