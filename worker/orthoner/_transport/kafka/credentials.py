"""Logins whose library finds the credentials itself: MSK's IAM and Kerberos.

kafka-python hands that library's own error to whichever call is waiting for the connection. As a
connection error it is tried again, like any outage.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import errors
from kafka.net.sasl import get_sasl_mechanism, register_sasl_mechanism

_REMEDIES = {
    "AWS_MSK_IAM": "Give the process AWS credentials, and set AWS_DEFAULT_REGION.",
    "GSSAPI": "Run kinit or set KRB5_CLIENT_KTNAME, and check --kerberos-service.",
}
# botocore's classes for a source of credentials that is set up and does not answer.
_PASSING = {"ConnectionError", "CredentialRetrievalError", "HTTPClientError"}


class CredentialsError(errors.KafkaConnectionError):  # type: ignore[misc]
    @property
    def is_passing(self) -> bool:
        """Whether the cause shows that waiting may help."""
        return any(kind.__name__ in _PASSING for kind in type(self.__cause__).__mro__)


def _report_missing_credentials(name: str) -> None:
    @contextmanager
    def reporting() -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each library has its own.
            # kafka-python trips over the None that botocore gives for no credentials.
            cause = "found no credentials" if isinstance(error, AttributeError) else error
            message = f"Cannot log in with {name} ({cause}). {_REMEDIES[name]}"
            raise CredentialsError(message) from error

    class Mechanism(get_sasl_mechanism(name)):  # type: ignore[misc]
        @reporting()
        def __init__(self, **config: Any) -> None:
            super().__init__(**config)

        @reporting()
        def auth_bytes(self) -> Any:
            return super().auth_bytes()

        @reporting()
        def receive(self, auth_bytes: bytes) -> None:
            super().receive(auth_bytes)

    register_sasl_mechanism(name, Mechanism, overwrite=True)


for _name in _REMEDIES:
    _report_missing_credentials(_name)
