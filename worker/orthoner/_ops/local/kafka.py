"""Apache Kafka in KRaft mode, as one node or several, from its Maven artifacts."""

import base64
import hashlib
import logging
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from orthoner._base.bundled import bundled
from orthoner._base.cache import cached_folder
from orthoner._base.errors import SetupError
from orthoner._ops.local.server import LOOPBACK, Server, claim_port, run_step, running

log = logging.getLogger(__name__)

_POM = bundled("deploy/kafka/pom.xml")
_OLDEST_JAVA = 17
# A quick start and a small heap matter more here than peak speed.
_JAVA_OPTIONS = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


def missing_tools() -> list[str]:
    """What must be installed before a broker can run here."""
    missing = [] if _java_version() >= _OLDEST_JAVA else [f"Java {_OLDEST_JAVA} or later"]
    return missing if shutil.which("mvn") else [*missing, "Maven"]


def _java_version() -> int:
    if not shutil.which("java"):
        return 0
    banner = subprocess.run(["java", "-version"], capture_output=True, text=True, check=False)
    version = re.search(r'version "(\d+)', banner.stderr)
    return int(version[1]) if version else 0


def java_command(main_class: str) -> list[str]:
    """Runs a class of Kafka's, such as one of its tools. The first call downloads them all."""
    jars = cached_folder(f"kafka/{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}", _download)
    return ["java", *_JAVA_OPTIONS, "-cp", str(jars / "*"), main_class]


def _download(folder: Path) -> None:
    log.info("Downloading Apache Kafka with Maven. This happens once.")
    pom = shutil.copy(_POM, folder)  # Maven writes beside it, and the original may be read-only.
    goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}"]
    run_step("download Kafka", ["mvn", "--batch-mode", "--quiet", "--file", str(pom), *goal])


class Node:
    """A broker that is a controller too. It can be started again after it has ended."""

    server: Server

    def __init__(self, port: int, config: Path, stack: ExitStack) -> None:
        self._port, self._config, self._stack = port, config, stack

    def start(self) -> None:
        """Does not wait, as no node is ready before most are running."""
        command = [*java_command("kafka.Kafka"), str(self._config)]
        output = self._config.with_suffix(".log")
        launcher = running("Kafka", self._port, command, {}, output, lambda: True)
        self.server = self._stack.enter_context(launcher)

    def await_ready(self) -> None:
        self.server.await_ready(lambda: b"Kafka Server started" in self.server.log.read_bytes())


@contextmanager
def local_cluster(
    brokers: int = 1,
    port: int = 0,
    data: Path | None = None,
    overrides: Mapping[str, str] | None = None,
) -> Iterator[list[Node]]:
    """Ports count up from `port`. Without `data`, topics are deleted at the end.

    `overrides` are broker properties. In their values `{listeners}` stands for the two listeners
    that the node itself needs.
    """
    if missing := missing_tools():
        raise SetupError(
            f"A local Kafka needs {' and '.join(missing)}. On Debian or Ubuntu: "
            "apt install default-jre-headless maven. On macOS: brew install maven."
        )
    ports = [claim_port(port and port + index) for index in range(brokers)]
    controllers = [f"{LOOPBACK}:{claim_port()}" for _ in ports]
    # Hex digits, so that the id never starts with a dash and reads as a flag.
    cluster = base64.urlsafe_b64encode(uuid.uuid4().hex[:16].encode()).decode().rstrip("=")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="orthoner-kafka-")))
        folders = _node_folders((data or scratch / "data").absolute(), brokers)
        nodes, formattings = [], []
        for index, folder in enumerate(folders):
            config = scratch / f"node-{index + 1}.properties"
            defaults = _properties(index, ports[index], controllers, folder)
            _write_properties(config, defaults, overrides or {})
            if not (folder / "meta.properties").exists():
                tool = java_command("kafka.tools.StorageTool")
                arguments = ["format", "--cluster-id", cluster, "--config", str(config)]
                formattings.append([*tool, *arguments])
            nodes.append(Node(ports[index], config, stack))
        with ThreadPoolExecutor() as pool:
            list(pool.map(partial(run_step, "format Kafka's storage"), formattings))
        for node in nodes:
            node.start()
        for node in nodes:
            node.await_ready()
        yield nodes


def _node_folders(data: Path, brokers: int) -> list[Path]:
    folders = [data / f"node-{n + 1}" for n in range(brokers)] if brokers > 1 else [data]
    found = {
        each.parent for each in (*data.glob("meta.properties"), *data.glob("*/meta.properties"))
    }
    if found and found != set(folders):
        raise SetupError(f"{data} is of a cluster of {len(found)}. Give that as --brokers.")
    return folders


def _properties(index: int, port: int, controllers: list[str], data: Path) -> dict[str, object]:
    replicas = min(len(controllers), 3)
    in_sync = replicas // 2 + 1
    return {
        "process.roles": "broker,controller",
        "node.id": index + 1,
        "listeners": f"PLAINTEXT://{LOOPBACK}:{port},CONTROLLER://{controllers[index]}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": ",".join(f"{n}@{at}" for n, at in enumerate(controllers, 1)),
        "log.dirs": data,
        "num.partitions": 4,
        "default.replication.factor": replicas,
        "min.insync.replicas": in_sync,
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": replicas,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": in_sync,
        # The last nodes of a cluster would wait for a majority that has gone.
        "controlled.shutdown.enable": str(replicas == 1).lower(),
        # Keep the sweep for timed-out transactions at its default of 10 s. One that runs while
        # the node is still starting writes no abort markers, and the transaction hangs for good.
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1000,
        # After a kill, the node waits this long for its old registration to lapse.
        "broker.heartbeat.interval.ms": 500,
        "broker.session.timeout.ms": 6000,
        # New producers get no id while their broker waits for a frozen controller.
        "controller.socket.timeout.ms": 6000,
        "log.cleaner.backoff.ms": 1000,
        "log.cleaner.dedupe.buffer.size": 8 * 1024 * 1024,
    }


def _write_properties(
    path: Path, defaults: dict[str, object], overrides: Mapping[str, str]
) -> None:
    listeners = str(defaults["listeners"])
    chosen = defaults | {
        key: each.replace("{listeners}", listeners) for key, each in overrides.items()
    }
    path.write_text("".join(f"{key}={_escaped(str(value))}\n" for key, value in chosen.items()))


def _escaped(value: str) -> str:
    """Java reads properties as Latin-1, with backslash escapes."""
    units = memoryview(value.encode("utf-16")).cast("H")[1:]
    return "".join(chr(u) if 32 <= u < 127 and chr(u) != "\\" else f"\\u{u:04x}" for u in units)
