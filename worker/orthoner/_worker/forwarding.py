"""Which parts of an input record go out with its reply: the key, the headers and the value.

The pipeline reads none of them, so with `--redact` each stays behind unless the user keeps it.
"""

import hmac
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from orthoner._base.settings import listed
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.transport import Headers, Record

TRACEPARENT = "traceparent"
# Later versions of W3C Trace Context may append anything, so only these four fields pass.
_VALID_TRACEPARENT = re.compile(
    rb"(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
)
_HMAC_PREFIX = b"key\0"  # Pseudonyms are made with the same secret, and other prefixes.


@dataclass(frozen=True)
class Forwarding:
    settings: OutputSettings
    redacts: bool = False
    redaction_key: bytes | None = field(default=None, repr=False)

    @property
    def loses_keys(self) -> bool:
        """Whether keys are dropped although the user did not ask for that."""
        is_chosen = self.settings.keep_keys or self.settings.drop_keys
        return self.redacts and not (is_chosen or self.redaction_key)

    @property
    def may_use_key_as_id(self) -> bool:
        return not (self.redacts or self.settings.drop_keys)

    @property
    def keeps_dead_letter_values(self) -> bool:
        if self.redacts:
            return self.settings.keep_dead_letter_values
        return not self.settings.drop_dead_letter_values

    def key(self, record: Record) -> bytes | None:
        """The record's own key, its HMAC in hexadecimal, or none."""
        if record.key is None or self.settings.drop_keys:
            return None
        if not self.redacts or self.settings.keep_keys:
            return record.key
        if not self.redaction_key:
            return None
        return hmac.digest(self.redaction_key, _HMAC_PREFIX + record.key, "sha256").hex().encode()

    def partition_key(self, record: Record) -> bytes | None:
        """The original, so that a key's replies keep their order and their partition."""
        return None if self.settings.drop_keys else record.key

    def headers(self, record: Record) -> Headers:
        return [header for header in record.headers if self.keeps_header(*header)]

    def keeps_header(self, name: str, value: bytes = b"") -> bool:
        if not self.redacts or self.settings.drop_headers:
            return not self.settings.drop_headers
        if name == TRACEPARENT and _VALID_TRACEPARENT.fullmatch(value):
            return True
        return any(fnmatchcase(name, pattern) for pattern in self._kept_headers)

    @cached_property
    def _kept_headers(self) -> list[str]:
        return listed(self.settings.keep_headers)
