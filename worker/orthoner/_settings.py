"""Every setting, once. The CLI makes a flag, an ORTHONER_* variable and a TOML key of each field.

Secrets are not settings: see `_secrets`.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from orthoner._documents import InputFormat
from orthoner._process import LogFormat
from orthoner._text.offsets import OffsetUnit

SETTINGS_FORMAT = 1


def _about(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


def listed(text: str) -> list[str]:
    """The distinct items between commas."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ModelSettings(Settings, frozen=True, kw_only=True):
    """Model"""

    model: Annotated[str, _about("A model's name, NAME:VERSION, or its folder.")] = "multilingual"
    language_model: Annotated[
        str, _about("A fastText language model, such as lid.176.bin, to detect with.")
    ] = ""
    precision: Annotated[
        Literal["int8", "float32"], _about("Of the in-process network. Triton's is float32.")
    ] = "int8"
    names: Annotated[str, _about("A CSV file of names and labels to add, override or drop.")] = ""
    names_ignore_case: Annotated[bool, _about("Match those names in any case.")] = False
    rules: Annotated[bool, _about("Also find DATE, TIME, MONEY and PERCENT.")] = False
    keep_labels: Annotated[str, _about("Only entities with these labels, as in PER,ORG.")] = ""
    min_score: Annotated[float, _about("Only entities with this score or more.", ge=0, le=1)] = 0.0
    triton: Annotated[
        str, _about("Triton's gRPC address, HOST:PORT. Without it the network runs in-process.")
    ] = ""
    triton_timeout: Annotated[float, _about("Seconds for one Triton request.", gt=0)] = 30.0
    triton_tls: Annotated[bool, _about("Use TLS to Triton. A CA file implies it.")] = False
    triton_ca_file: Annotated[str, _about("PEM certificates to trust for Triton.")] = ""
    triton_cert_file: Annotated[str, _about("Our PEM certificate, for mutual TLS.")] = ""
    triton_key_file: Annotated[str, _about("The PEM key of that certificate.")] = ""
    triton_headers_file: Annotated[
        str, _about("Lines of `name: value` to send to Triton. Or set ORTHONER_TRITON_HEADERS.")
    ] = ""


class MessageSettings(Settings, frozen=True, kw_only=True):
    """Messages"""

    input_format: Annotated[
        InputFormat,
        _about("`text` takes the value as the text; `registry` reads Avro or JSON Schema."),
    ] = "json"
    text_field: Annotated[str, _about("The dotted path of the text.")] = "text"
    id_field: Annotated[str, _about("The dotted path of the id.")] = "id"
    lang_field: Annotated[str, _about("The dotted path of the language.")] = "lang"
    lang: Annotated[str, _about("The language of documents that name none. Else detected.")] = ""
    offset_unit: Annotated[OffsetUnit, _about("What `start` and `end` count.")] = "codepoint"
    copy_text: Annotated[bool, _about("Copy the text into the result, as `text`.")] = False
    copy_fields: Annotated[
        str, _about("Dotted paths, with commas between, to copy into the result's `fields`.")
    ] = ""
    registry_url: Annotated[str, _about("A schema registry, for the formats that need one.")] = ""
    registry_auth_file: Annotated[
        str, _about("A file with USER:PASSWORD for it. Or set ORTHONER_REGISTRY_AUTH.")
    ] = ""
    registry_ca_file: Annotated[str, _about("PEM certificates to trust for it.")] = ""


class OutputSettings(Settings, frozen=True, kw_only=True):
    """Output"""

    output_format: Annotated[
        Literal["json", "avro", "json-schema"],
        _about("Of results on a topic. The last two use the registry."),
    ] = "json"


class MonitoringSettings(Settings, frozen=True, kw_only=True):
    """Monitoring"""

    http_port: Annotated[
        int, _about("Serve /metrics, /healthz and /readyz here.", ge=0, le=65535)
    ] = 0
    http_host: Annotated[str, _about("The address to serve them on.")] = "127.0.0.1"
    stall_timeout: Annotated[
        float, _about("/healthz fails after this many seconds without a poll.", gt=0)
    ] = 120.0
    log_format: Annotated[LogFormat, _about("`json` writes an object on each line.")] = "text"
    otlp_endpoint: Annotated[
        str, _about("An OpenTelemetry collector's HTTP address, to send spans to.")
    ] = ""


class ConnectionSettings(Settings, frozen=True, kw_only=True):
    """Kafka connection"""

    bootstrap: Annotated[str, _about("Brokers, as HOST:PORT with commas between.")] = ""
    tls: Annotated[bool, _about("Use TLS. A CA or certificate file implies it.")] = False
    tls_ca_file: Annotated[str, _about("PEM certificates to trust. Else the system's.")] = ""
    tls_cert_file: Annotated[str, _about("Our PEM certificate, for mutual TLS.")] = ""
    tls_key_file: Annotated[str, _about("Its PEM key, unless the certificate's file has it.")] = ""
    tls_key_password_file: Annotated[
        str, _about("A file with the key's password. Or set ORTHONER_TLS_KEY_PASSWORD.")
    ] = ""
    sasl_mechanism: Annotated[
        Literal["none", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"],
        _about("How to log in."),
    ] = "none"
    sasl_username: Annotated[str, _about("The user, or the OAuth client id.")] = ""
    sasl_password_file: Annotated[
        str,
        _about("A file with the password, client secret or token. Or set ORTHONER_SASL_PASSWORD."),
    ] = ""
    oauth_token_url: Annotated[
        str, _about("Fetch OAUTHBEARER tokens here, with client credentials.")
    ] = ""
    oauth_scope: Annotated[str, _about("The scope to ask that endpoint for.")] = ""
    consumer_option: Annotated[list[str], _about("KEY=VALUE for kafka-python's consumer.")] = []
    producer_option: Annotated[list[str], _about("KEY=VALUE for kafka-python's producer.")] = []


class SourceSettings(Settings, frozen=True, kw_only=True):
    """Source"""

    file_format: Annotated[
        Literal["auto", "jsonl", "json", "csv", "corpus", "text"], _about("A file's form.")
    ] = "auto"
    encoding: Annotated[str, _about("A file's encoding, if it is not Unicode.")] = ""
    scheme: Annotated[
        Literal["auto", "IO", "IOB1", "IOB2", "BIOES", "BILOU"],
        _about("A corpus's tag scheme, for strict scoring."),
    ] = "auto"
    partitions: Annotated[str, _about("Only these partitions, as in 0,2,5-7.")] = ""
    offsets: Annotated[str, _about("FIRST:END in each partition. END is left out.")] = ""
    since: Annotated[str, _about("From this time: 90s, 15m, 2h or 7d ago, or an ISO date.")] = ""
    until: Annotated[str, _about("Up to this time, in the same forms.")] = ""
    sample: Annotated[float, _about("Take this share of the records.", gt=0, le=1)] = 1.0
    seed: Annotated[int, _about("Chooses the sample.")] = 0
    limit: Annotated[int, _about("Stop after this many records.", ge=0)] = 0


class WorkerSettings(Settings, frozen=True, kw_only=True):
    """Worker"""

    input: Annotated[list[str], _about("A topic of documents. Repeat it, or use commas.")] = []
    input_pattern: Annotated[str, _about("Or a regular expression for whole topic names.")] = ""
    output: Annotated[str, _about("The topic for results.")]
    dead_letter: Annotated[str, _about("The topic for records that fail.")]
    group: Annotated[str, _about("The consumer group.")]
    create_topics: Annotated[bool, _about("Create missing topics, with the broker's defaults.")] = (
        False
    )
    start: Annotated[Literal["earliest", "latest"], _about("Where a new group starts.")] = (
        "earliest"
    )
    guarantee: Annotated[
        Literal["at-least-once", "exactly-once"], _about("`exactly-once` uses transactions.")
    ] = "at-least-once"
    processes: Annotated[int, _about("Workers to run and supervise.", ge=1, le=256)] = 1
    instance_id: Annotated[str, _about("A stable name of this worker, for static membership.")] = ""
    batch_records: Annotated[int, _about("The most records in flight.", ge=1)] = 500
    batch_bytes: Annotated[
        int, _about("The most bytes in flight. A larger record goes alone.", ge=1, le=2**30)
    ] = 4 * 1024 * 1024
    max_dead_letter_share: Annotated[
        float,
        _about("Stop when more of the last 1,000 records fail. 1 turns it off.", ge=0, le=1),
    ] = 0.5
    drain_timeout: Annotated[
        float, _about("Seconds to finish the batch in hand after SIGTERM.", ge=0)
    ] = 25.0

    @property
    def input_topics(self) -> list[str]:
        return listed(",".join(self.input))
