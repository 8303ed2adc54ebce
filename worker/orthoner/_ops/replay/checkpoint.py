"""How far an interrupted replay got."""

import hashlib
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

import msgspec

from orthoner._base.cache import cache_root
from orthoner._base.errors import SetupError
from orthoner._base.settings import Settings
from orthoner._base.structs import check_format
from orthoner._data.sources.source import Position, topic_in
from orthoner._ops.replay.released_name import RELEASED_MODEL, RELEASED_SETTINGS, released_job
from orthoner._transport.settings import ConnectionSettings

CHECKPOINT_FORMAT = 1


class Progress(msgspec.Struct, kw_only=True):
    """A default is what a checkpoint means that was stored before it had that field."""

    format: int = CHECKPOINT_FORMAT
    position: Position
    model: str = ""  # with its version
    second_model: str = ""
    consistency: bool = False
    key_id: str | None = None  # tells one redaction key from another
    output_bytes: int = 0
    output_checksum: int | None = None
    counts: dict[str, int] = {}


def _path_for(job: object) -> Path:
    name = hashlib.sha256(msgspec.json.encode(job)).hexdigest()[:16]
    return cache_root() / "replays" / f"{name}.json"


class Checkpoint:
    def __init__(
        self, route: Mapping[str, object], connection: ConnectionSettings, *groups: Settings
    ) -> None:
        """Two replays are one if they agree in `route`, cluster and what shapes results."""
        shaping = {key: value for each in groups for key, value in each.shaping_results().items()}
        uses_kafka = any(topic_in(str(route[end])) for end in ("source", "destination"))
        cluster = connection.bootstrap if uses_kafka else ""
        self._path = _path_for([route, cluster, sorted(shaping.items())])
        self._paths = [self._path]
        settings = ChainMap(*map(msgspec.structs.asdict, (connection, *groups)))
        self._released_model = settings["model"] or RELEASED_MODEL
        if shaping.keys() - {"consistency"} <= RELEASED_SETTINGS:
            self._paths.append(_path_for(released_job(route, settings)))

    def load(self) -> Progress | None:
        path = next(filter(Path.exists, self._paths), None)
        if path is None:
            return None
        try:
            progress = msgspec.json.decode(path.read_bytes(), type=Progress)
        except msgspec.DecodeError as error:
            raise SetupError(f"{path} is damaged ({error}). Add --restart.") from error
        check_format(progress.format, CHECKPOINT_FORMAT, path)
        progress.model = progress.model or self._released_model
        return progress

    def save(self, progress: Progress) -> None:
        partial = self._path.with_suffix(".partial")
        try:
            partial.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(msgspec.json.encode(progress))
            partial.replace(self._path)
        except OSError as error:
            raise SetupError(
                f"Cannot note the replay's progress in {self._path.parent}: {error.strerror}. "
                "Make that folder writable, or set ORTHONER_CACHE."
            ) from error

    def clear(self) -> None:
        for path in reversed(self._paths):
            path.unlink(missing_ok=True)
