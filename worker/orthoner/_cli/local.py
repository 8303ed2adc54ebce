import time
from pathlib import Path
from typing import Annotated

import typer

from orthoner._base.bundled import bundled
from orthoner._ops.local.server import Server
from orthoner._service.process import exit_on_termination

app = typer.Typer(no_args_is_help=True, help="Run a real server on loopback, without Docker.")

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


@app.command()
def kafka(
    port: Port = 9092,
    data: Annotated[
        Path | None, typer.Option(help="Keep the topics here. Else they go when it stops.")
    ] = None,
    properties: Annotated[
        list[str] | None, typer.Option("--set", help="A broker property, as KEY=VALUE.")
    ] = None,
    brokers: Annotated[
        int,
        typer.Option(min=1, max=9, help="Nodes, on ports that count up. Topics get 3 replicas."),
    ] = 1,
) -> None:
    """Run Apache Kafka until Ctrl-C. Needs Java 17 and Maven."""
    from orthoner._ops.local.kafka import local_cluster

    if any("=" not in entry for entry in properties or []):
        raise typer.BadParameter("write KEY=VALUE.", param_hint="--set")
    overrides = dict(entry.split("=", 1) for entry in properties or [])
    exit_on_termination()
    with local_cluster(brokers, port, data, overrides) as nodes:
        _serve([node.server for node in nodes])


@app.command()
def triton(
    port: Port = 8001,
    repository: Annotated[
        Path | None,
        typer.Option(help="The models.", show_default="./model_repo, else the shipped models"),
    ] = None,
    arguments: Annotated[
        list[str] | None, typer.Option("--set", help="A tritonserver option, as KEY=VALUE.")
    ] = None,
) -> None:
    """Run NVIDIA Triton, with gRPC on the port, until Ctrl-C. Needs Linux and torch."""
    from orthoner._ops.local.triton import local_triton

    nearby = Path("model_repo")
    repository = repository or (nearby if nearby.is_dir() else bundled("model_repo"))
    exit_on_termination()
    with local_triton(repository, port, [f"--{entry}" for entry in arguments or []]) as server:
        _serve([server])


def _serve(servers: list[Server]) -> None:
    """Until the last has ended, so that one node of a cluster can be killed to see what happens."""
    first = servers[0]
    print(f"{first.name} is ready on {','.join(each.address for each in servers)}", flush=True)
    while any(each.process.poll() is None for each in servers):
        time.sleep(0.2)
    raise first.failure(f"exited with status {first.process.returncode}")
