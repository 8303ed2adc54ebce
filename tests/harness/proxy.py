"""An HTTP tunnel to servers on loopback, whose connections can be cut or held up."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

from orthoner._ops.local.server import LOOPBACK


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Tunnel)
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        self.clients: set[socket.socket] = set()
        self.flowing = threading.Event()  # While it is clear, the servers seem frozen.
        self.flowing.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut(self) -> None:
        for client in self.clients.copy():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Tunnel(StreamRequestHandler):
    server: Proxy
    rbufsize = 0

    def handle(self) -> None:
        client = self.connection
        self.server.clients.add(client)
        with suppress(OSError, IndexError):
            port = int(self.rfile.readline().split()[1].rpartition(b":")[2])
            while self.rfile.readline().strip():
                pass
            with socket.create_connection((LOOPBACK, port)) as target:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                while True:
                    [ready, *_], _, _ = select.select([client, target], [], [])
                    if not (data := ready.recv(1 << 16)):
                        break
                    self.server.flowing.wait()
                    (target if ready is client else client).sendall(data)
        self.server.clients.discard(client)
