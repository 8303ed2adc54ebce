"""A real Triton that is slow to load, or whose connection goes silent."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import tritonclient.grpc

import orthoner
from orthoner import SetupError, UnavailableError
from tests.harness.servers import LocalServer, wait_until
from tests.support import run_cli

SMALL = "multilingual-small"


class Proxy:
    """After `go_silent`, the connections so far swallow everything, and new ones work."""

    def __init__(self, target):
        host, port = target.split(":")
        self._target, self._listener = (host, int(port)), socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._silent = [], []
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        self._silent = list(self._sockets)

    def close(self):
        for each in (self._listener, *self._sockets):
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.create_connection(self._target)
                self._sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in self._silent:
                    sink.sendall(data)


def test_a_connection_that_dies_without_a_reset_is_replaced(triton):
    with (
        closing(Proxy(triton)) as proxy,
        orthoner.load(SMALL, triton=proxy.address, triton_timeout=2) as tagger,
    ):
        before = tagger.tag(["It is raining in Lisbon."])
        proxy.go_silent()
        with pytest.raises(UnavailableError, match="DEADLINE_EXCEEDED"):
            tagger.tag(["It is raining in Lisbon."])
        assert tagger.tag(["It is raining in Lisbon."]) == before


def test_a_model_that_is_loading_is_waited_for_and_an_absent_one_is_not(linux, tmp_path):
    with (
        LocalServer("triton", tmp_path, "--set=model-control-mode=explicit") as server,
        tritonclient.grpc.InferenceServerClient(server.ready().address) as client,
        ThreadPoolExecutor(1) as background,
    ):
        with pytest.raises(SetupError, match=r"serves none of .*multilingual-large version 2"):
            orthoner.load(triton=server.address)

        def states():
            return {each.state for each in client.get_model_repository_index().models}

        loading = background.submit(client.load_model, SMALL)
        wait_until(lambda: "LOADING" in states(), server)
        with pytest.raises(UnavailableError, match="still loading"):
            orthoner.load(triton=server.address)
        loading.result()
        with orthoner.load(triton=server.address) as tagger:
            assert tagger.tag(["Rain."])[0]["model"] == f"{SMALL}:2"

        client.unload_model(SMALL)
        wait_until(lambda: "UNAVAILABLE" in states(), server)
        with pytest.raises(SetupError, match=f"must serve {SMALL} version 2"):
            orthoner.load(SMALL, triton=server.address)


def test_doctor_says_where_the_model_runs(triton):
    printed = " ".join(run_cli("doctor", "--triton", triton).stdout.split())
    assert "serves multilingual-large:2 on the CPU" in printed
    assert "Give Triton a GPU" in printed
