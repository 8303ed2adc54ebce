"""The launchers, and the demo that uses them."""

import signal
import socket

import psutil
import pytest

from tests.harness.servers import LocalServer, wait_until
from tests.servers import have_ended
from tests.support import run_cli


@pytest.mark.parametrize("with_signal", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("kind", ["kafka", "triton"])
def test_a_server_listens_on_loopback_only_and_leaves_no_process(
    java, linux, tmp_path, kind, with_signal
):
    with LocalServer(kind, tmp_path) as server:
        processes = psutil.Process(server.ready().popen.pid).children(recursive=True)
        hosts = {
            connection.laddr.ip.removeprefix("::ffff:")
            for process in processes
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN
        }
        assert hosts == {"127.0.0.1"}
        assert server.stop(with_signal) == (0 if with_signal == signal.SIGINT else -with_signal)
    wait_until(lambda: have_ended(process.pid for process in processes), "the server to end", 30)


def test_a_port_in_use_is_named(java):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_cli("local", "kafka", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "Choose another" in done.stderr


def test_the_demo_goes_through_kafka_and_triton(java, linux, tagger):
    done = run_cli("demo", "--triton")
    assert done.returncode == 0
    assert "Kafka is ready" in done.stderr
    assert "Triton is ready" in done.stderr
    tagged = [line.split()[:2] for line in done.stdout.splitlines() if " LOC]" in line]
    assert len({lang for lang, source in tagged if source == "detected"}) >= 10
    assert "documents a second" in done.stdout


@pytest.mark.slow
def test_without_java_the_demo_says_so_and_shows_a_users_text_safely(tagger, tmp_path):
    (tmp_path / "mine.txt").write_bytes(
        b"It is raining in Lisbon. [red]\x1b]0;title\x07\n\ncaf\xe9\n"
    )
    done = run_cli("demo", tmp_path / "mine.txt", env={"PATH": str(tmp_path)})
    assert "in-memory transport" in done.stderr
    assert "[Lisbon LOC]. [red] ]0;title" in done.stdout
    assert "Document 2 became a dead letter" in done.stdout
