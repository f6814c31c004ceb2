"""A small client for /v1/stream, for MicroPython and CPython alike."""

import binascii
import json
import os
import select
import socket
import struct

TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10


class Stream:
    """Sends 16-bit mono samples, and gives events as dicts. A lost service raises OSError.

    `tls` is an `ssl.SSLContext`, and `start` holds the fields of the `start` message.
    """

    def __init__(self, host, port, tls=None, **start):
        self._socket = socket.socket()
        try:
            self._socket.settimeout(10)
            self._socket.connect(socket.getaddrinfo(host, port, socket.AF_INET)[0][-1])
            if tls:
                self._socket = tls.wrap_socket(self._socket, server_hostname=host)
            # MicroPython's sockets are streams already.
            is_stream = hasattr(self._socket, "readline")
            self._wire = self._socket if is_stream else self._socket.makefile("rwb", 0)
            self._arrivals = select.poll()
            self._arrivals.register(self._socket, select.POLLIN)
            self._upgrade(host if port == (443 if tls else 80) else f"{host}:{port}")
            self._send(TEXT, json.dumps(dict(start, type="start")).encode())
        except OSError:
            self.close()
            raise

    def send(self, samples):
        self._send(BINARY, samples)

    def events(self):
        """Those that have arrived. Call it often: it also answers the service's pings."""
        while self._arrivals.poll(0):
            event = self._receive()
            if event:
                yield event

    def end(self):
        """The remaining events, up to the summary."""
        self._send(TEXT, b'{"type": "end"}')
        while True:
            event = self._receive()
            if event:
                yield event
                if event["type"] == "summary":
                    return

    def close(self):
        self._socket.close()

    def _upgrade(self, host):
        nonce = binascii.b2a_base64(os.urandom(16)).strip().decode()
        self._write(f"GET /v1/stream HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\n".encode())
        self._write(f"Connection: Upgrade\r\nSec-WebSocket-Key: {nonce}\r\n".encode())
        self._write(b"Sec-WebSocket-Version: 13\r\n\r\n")
        status = self._wire.readline()
        if b" 101 " not in status:
            raise OSError("The service answered: " + status.decode())
        while self._wire.readline().strip():
            pass

    def _send(self, kind, payload):
        size = len(payload)
        if size < 126:
            header = struct.pack(">BB", 0x80 | kind, 0x80 | size)
        elif size < 65536:
            header = struct.pack(">BBH", 0x80 | kind, 0x80 | 126, size)
        else:
            header = struct.pack(">BBQ", 0x80 | kind, 0x80 | 127, size)
        # A mask of zeros spares a Python loop over every byte. Masks guard proxies from web
        # pages' chosen bytes, and a microphone chooses none.
        self._write(header + bytes(4) + payload)

    def _receive(self):
        first, size = self._read(2)
        if size >= 126:
            size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
        kind, payload = first & 0x0F, self._read(size)
        if kind == CLOSE:
            raise OSError("The service closed the stream.")
        if kind == PING:
            self._send(PONG, payload)
        return json.loads(payload) if kind == TEXT else None

    def _write(self, data):
        while data:
            data = data[self._wire.write(data) :]

    def _read(self, size):
        data = b""
        while len(data) < size:
            more = self._wire.read(size - len(data))
            if not more:
                raise OSError("The connection has ended.")
            data += more
        return data
