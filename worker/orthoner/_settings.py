"""Every setting, once. The CLI makes a flag, an ORTHONER_* variable and a TOML key of each field.

Secrets are not settings: see `_secrets`.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from orthoner._documents import Decoder, InputFormat
from orthoner._text.offsets import OffsetUnit

SETTINGS_FORMAT = 1


def _about(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ModelSettings(Settings, frozen=True, kw_only=True):
    """Model"""

    model: Annotated[str, _about("A model's name, NAME:VERSION, or its folder.")] = "multilingual"
    language_model: Annotated[
        str, _about("A fastText language model, such as lid.176.bin, to detect with.")
    ] = ""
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

    input_format: Annotated[InputFormat, _about("`text` reads each value as the text.")] = "json"
    text_field: Annotated[str, _about("The dotted path of the text.")] = "text"
    id_field: Annotated[str, _about("The dotted path of the id.")] = "id"
    lang_field: Annotated[str, _about("The dotted path of the language.")] = "lang"
    lang: Annotated[str, _about("The language of documents that name none. Else detected.")] = ""
    offset_unit: Annotated[OffsetUnit, _about("What `start` and `end` count.")] = "codepoint"

    def decoder(self) -> Decoder:
        fields = (self.text_field, self.id_field, self.lang_field)
        return Decoder(self.input_format, *fields, default_lang=self.lang or None)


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
    output: Annotated[str, _about("The topic for results.", min_length=1)]
    dead_letter: Annotated[str, _about("The topic for records that fail.", min_length=1)]
    group: Annotated[str, _about("The consumer group.", min_length=1)]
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
        names = (name.strip() for entry in self.input for name in entry.split(","))
        return list(dict.fromkeys(filter(None, names)))
