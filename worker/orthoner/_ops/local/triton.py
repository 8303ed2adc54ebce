"""NVIDIA's Triton server binary, from the nvidia-pytriton wheel.

That build has the Python backend only. So each model.pt is wrapped in `triton_model.py`, under a
config derived from the repository's own.
"""

import importlib.util
import logging
import os
import shutil
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from orthoner._base.cache import cached_folder
from orthoner._base.errors import SetupError, require_extra
from orthoner._model.folder import TORCHSCRIPT_FILE, TRITON_CONFIG_FILE, versions_in
from orthoner._ops.local.server import LOOPBACK, Server, claim_port, run_step, running

log = logging.getLogger(__name__)

_PYTRITON = "0.7.0"
# Under NumPy 2 this server reports ready, and then returns empty tensors.
_NUMPY = "1.26.4"
_PYTHON = sysconfig.get_python_version()


@contextmanager
def local_triton(
    repository: Path, port: int = 0, arguments: Sequence[str] = ()
) -> Iterator[Server]:
    """Serves every model of `repository` over gRPC. `arguments` go to tritonserver."""
    if sys.platform != "linux" or _PYTHON not in ("3.11", "3.12"):
        raise SetupError(
            "A local Triton needs Linux and Python 3.11 or 3.12. Elsewhere, run NVIDIA's "
            "container on the model repository, or leave out --triton."
        )
    require_extra("triton-server", "torch")
    port = claim_port(port)
    with tempfile.TemporaryDirectory(prefix="orthoner-triton-") as scratch:
        models, output = Path(scratch) / "models", Path(scratch) / "server.log"
        _wrap_repository(repository, models)
        packages = cached_folder(f"triton/{_PYTRITON}-numpy{_NUMPY}-python{_PYTHON}", _install)
        home = packages / "pytriton" / "tritonserver"
        command = [
            str(home / "bin" / "tritonserver"),
            f"--model-repository={models}",
            f"--backend-directory={home / 'backends'}",
            f"--grpc-address={LOOPBACK}",
            f"--grpc-port={port}",
            "--allow-http=false",
            "--allow-metrics=false",
            "--disable-auto-complete-config",
            "--exit-timeout-secs=5",
            *arguments,
        ]
        environment = _python_environment(Path(scratch) / "python", packages)

        def is_ready() -> bool:
            return b"Started GRPCInferenceService" in output.read_bytes()

        with running("Triton", port, command, environment, output, is_ready) as server:
            yield server


def _python_environment(folder: Path, packages: Path) -> dict[str, str]:
    """Variables that give the server our own packages, with `packages` ahead of them.

    Its embedded Python ignores PYTHONPATH, and adopts the environment of the python3 on PATH.
    """
    venv.create(folder, symlinks=True)
    site_packages = folder / "lib" / f"python{_PYTHON}" / "site-packages"
    (site_packages / "paths.pth").write_text("\n".join([str(packages), *filter(None, sys.path)]))
    first = {"PATH": str(folder / "bin"), "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR")}
    return {
        name: os.pathsep.join(filter(None, [path, os.environ.get(name)]))
        for name, path in first.items()
    }


def _install(folder: Path) -> None:
    log.info("Downloading NVIDIA Triton. This happens once.")
    has_pip = importlib.util.find_spec("pip") is not None
    installer = (
        [sys.executable, "-m", "pip", "install"]
        if has_pip
        else ["uv", "pip", "install", "--python", sys.executable]
    )
    wheels = [f"nvidia-pytriton=={_PYTRITON}", f"numpy=={_NUMPY}"]
    run_step("download Triton", [*installer, "--no-deps", "--target", str(folder), *wheels])
    home = folder / "pytriton" / "tritonserver"
    stub = home / "python_backend_stubs" / _PYTHON / "triton_python_backend_stub"
    for program in (shutil.copy(stub, home / "backends" / "python"), home / "bin" / "tritonserver"):
        Path(program).chmod(0o755)


def _wrap_repository(repository: Path, target: Path) -> None:
    target.mkdir()
    configs = sorted(repository.glob(f"*/{TRITON_CONFIG_FILE}"))
    if not configs:
        raise SetupError(f"{repository} holds no model. Give the folder that `export` wrote to.")
    for path in configs:
        try:
            config = text_format.Parse(path.read_text(), ModelConfig())
        except text_format.ParseError as error:
            raise SetupError(f"{path} is not a Triton config: {error}. Correct it.") from error
        folders = [path.parent / str(version) for version in versions_in(path.parent)]
        if not (scripted := [each for each in folders if (each / TORCHSCRIPT_FILE).exists()]):
            log.info("To serve %s too, run `orthoner export` on it.", path.parent.name)
            continue
        config.platform, config.backend = "", "python"
        config.ClearField("parameters")
        config.ClearField("batch_input")
        model = target / path.parent.name
        model.mkdir(parents=True)
        (model / TRITON_CONFIG_FILE).write_text(text_format.MessageToString(config))
        for folder in scripted:
            (version := model / folder.name).mkdir()
            (version / TORCHSCRIPT_FILE).symlink_to((folder / TORCHSCRIPT_FILE).absolute())
            shutil.copy(Path(__file__).with_name("triton_model.py"), version / "model.py")
