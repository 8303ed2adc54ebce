"""kafka-python's clients, with the user's security settings and options."""

from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors

from orthoner._base.errors import SetupError
from orthoner._transport.kafka.listener import check_listeners, parse_bootstrap
from orthoner._transport.kafka.options import parse_options
from orthoner._transport.kafka.patches import PatchedClient, first_to_answer
from orthoner._transport.kafka.security import security_config
from orthoner._transport.kafka.topics import TopicRules
from orthoner._transport.kafka.writer import ACKNOWLEDGE_SECONDS, Writer
from orthoner._transport.settings import ConnectionSettings
from orthoner._transport.transport import LARGEST_MESSAGE

_PRODUCER_BATCH_BYTES = 256 * 1024
_FRAME_BYTES = 1024  # of a request, around its records
METADATA_MS = 5000  # how soon new, deleted and replaced topics and partitions are noticed


class Clients:
    """Start each connection with `admin`: it reads the secrets, and diagnoses the listener."""

    def __init__(self, settings: ConnectionSettings) -> None:
        self._settings = settings
        self._addresses = [f"{host}:{port}" for host, port in parse_bootstrap(settings.bootstrap)]
        self._has_connected = False
        self._common: dict[str, Any] = {
            "bootstrap_servers": self._addresses,
            "client_id": "orthoner",
            "kafka_client": PatchedClient,
            "bootstrap_timeout_ms": 10_000,
            "reconnect_backoff_max_ms": 3000,
            # A silent broker that its cluster still lists is given up after this long.
            "request_timeout_ms": 10_000,
        }
        self.consumer_options = parse_options(
            "--consumer-option", settings.consumer_option, KafkaConsumer.DEFAULT_CONFIG
        )
        self._producer_options = parse_options(
            "--producer-option", settings.producer_option, KafkaProducer.DEFAULT_CONFIG
        )

    def admin(self) -> Any:
        self._common |= security_config(self._settings)
        known = KafkaAdminClient.DEFAULT_CONFIG
        options = {key: value for key, value in self.consumer_options.items() if key in known}
        if options.get("proxy_url"):  # Our bare sockets could not go through it.
            answering = first_to_answer(self._addresses, self._common | options)
        else:
            answering = check_listeners(self._settings.bootstrap, self._common, self._has_connected)
        self._has_connected = True
        self._common["bootstrap_servers"] = [answering]
        return KafkaAdminClient(**self._common | options)

    def consumer(self, **config: Any) -> Any:
        """In no group, unless `config` names one."""
        defaults = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",  # The caller decides, and says so.
            "isolation_level": "read_committed",
        }
        return self._client(KafkaConsumer, defaults | config | self.consumer_options)

    def writer(self, rules: TopicRules, transactional_id: str | None = None) -> Writer:
        # Some services hang up on a larger request, which would then be sent again for ever.
        request_bytes = self._producer_options.get(
            "max_request_size", LARGEST_MESSAGE + _FRAME_BYTES
        )
        largest = min(request_bytes - _FRAME_BYTES, LARGEST_MESSAGE)
        if largest < _FRAME_BYTES:
            raise SetupError(f"max_request_size must be at least {2 * _FRAME_BYTES}.")
        config = {
            "acks": "all",
            "enable_idempotence": True,
            "transactional_id": transactional_id,
            "transaction_timeout_ms": 30_000,
            # We give up first. If the client did, later messages could overtake the expired ones.
            "delivery_timeout_ms": int(5 * 1000 * ACKNOWLEDGE_SECONDS),
            "max_request_size": request_bytes,
            "batch_size": min([_PRODUCER_BATCH_BYTES, largest, *rules.size_limits.values()]),
            "linger_ms": 50,  # Each batch ends with a flush, so this adds no latency.
        }
        producer = self._client(KafkaProducer, config | self._producer_options)
        return Writer(producer, rules, largest, is_transactional=transactional_id is not None)

    def _client(self, kind: Any, config: dict[str, Any]) -> Any:
        defaults = {
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "metadata_max_age_ms": METADATA_MS,
        }
        try:
            return kind(**self._common | defaults | config)
        except (ValueError, TypeError) as error:
            raise errors.KafkaConfigurationError(str(error)) from error
