"""Clients that are slow or silent, and a server that stops under them."""

import socket
from contextlib import ExitStack
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest

from orthoner._service import listener
from tests.harness.servers import wait_until
from tests.http.test_serve import metric, post

BODY = b'{"text": "Oslo"}'


def head(length):
    return b"POST /v1/tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connected(server, sent=b""):
            address = ("127.0.0.1", urlsplit(server.url).port)
            client = stack.enter_context(socket.create_connection(address, timeout=20))
            client.sendall(sent)
            return client

        yield connected


def answer_on(client):
    with HTTPResponse(client) as response:
        response.begin()
        response.read()
        return response


def is_closed(client):
    try:
        return client.recv(1) == b""
    except ConnectionResetError:
        return True


def test_headers_have_a_time_limit_and_an_idle_connection_a_longer_one(serve, connect, monkeypatch):
    assert listener.IDLE_SECONDS > 60  # a load balancer's own
    monkeypatch.setattr(listener, "HEADERS_SECONDS", 0.5)
    server = serve(max_request_bytes=100)
    idle, reused = (connect(server, head(len(BODY)) + BODY) for _ in range(2))
    refused = connect(server, head(1000))
    assert [answer_on(each).status for each in (idle, reused, refused)] == [200, 200, 413]
    reused.sendall(b"POST /v1/t")
    refused.sendall(b"{")
    assert all(map(is_closed, [connect(server), connect(server, head(1)[:30]), reused, refused]))
    idle.sendall(head(len(BODY)) + BODY)
    assert answer_on(idle).status == 200


def test_an_idle_connection_is_closed_in_the_end(serve, connect, monkeypatch):
    monkeypatch.setattr(listener, "IDLE_SECONDS", 0.2)
    client = connect(serve(), head(len(BODY)) + BODY)
    client.settimeout(4)  # under uvicorn's own default
    assert (answer_on(client).status, is_closed(client)) == (200, True)


def test_stalled_uploads_keep_nobody_out_and_the_oldest_make_room(serve, connect):
    server, size = serve(max_queue_bytes=10_000), 9_000
    stalled = []
    for _ in range(5):
        stalled.append(connect(server, head(size) + BODY.ljust(size - 1)))
        assert post(server).status_code == 200
    assert answer_on(stalled[0]).status == 429
    for client in stalled[1:]:
        client.sendall(b" ")
        assert answer_on(client).status == 200
    assert metric(server, "http_queue_bytes") == 0


def test_a_roll_out_fails_no_request(serve, connect):
    server = serve(notice_seconds=1)
    uploading = connect(server, head(len(BODY)) + BODY[:5])
    assert post(server).status_code == 200
    server.stop()

    def is_told_to_close():
        response = post(server)
        assert response.status_code == 200
        return response.headers.get("connection") == "close"

    def is_refused():
        try:
            connect(server).close()
        except ConnectionError:
            return True

    wait_until(is_told_to_close, "the notice")
    wait_until(is_refused, "the port to close")
    uploading.sendall(BODY[5:])
    assert answer_on(uploading).status == 200
    server.job.result(20)
