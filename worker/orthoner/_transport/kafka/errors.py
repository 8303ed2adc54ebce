"""kafka-python's errors, sorted into faults of the set-up and outages."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from orthoner._base.errors import SetupError, UnavailableError

_REMEDIES = {
    errors.SaslAuthenticationFailedError: (
        "Check --sasl-username and the password or token. "
        "With MSK's IAM, allow the action kafka-cluster:Connect."
    ),
    errors.UnsupportedSaslMechanismError: "Set --sasl-mechanism to one that the broker offers.",
    errors.IllegalSaslStateError: "This listener does not use SASL: drop --sasl-mechanism.",
    errors.GroupAuthorizationFailedError: "Grant this user READ on the group.",
    errors.TransactionalIdAuthorizationFailedError: (
        "Grant this user WRITE on the transactional ids that start with the group's name."
    ),
    errors.ClusterAuthorizationFailedError: (
        "Grant this user IDEMPOTENT_WRITE on the cluster. "
        "With MSK's IAM, that is the action kafka-cluster:WriteDataIdempotently."
    ),
    errors.AuthorizationError: "Grant this user READ on the inputs and WRITE on both outputs.",
    errors.FencedInstanceIdError: "Another worker has this --instance-id. Give each its own.",
    errors.InconsistentGroupProtocolError: (
        "Another kind of consumer is in this group. Stop it first, or choose another --group."
    ),
    errors.InvalidSessionTimeoutError: "Set session_timeout_ms within the broker's limits.",
    errors.InvalidTransactionTimeoutError: "Lower transaction_timeout_ms.",
    errors.GroupMaxSizeReachedError: "Run fewer workers, or raise the broker's group.max.size.",
    errors.InvalidRecordError: "Check what the topic demands of keys, schemas and timestamps.",
    errors.CorruptRecordError: "Restore that replica, or move the group's offset past the batch.",
    errors.UnsupportedCodecError: "Install the Python package of that codec.",
    errors.InvalidTopicError: "Choose another topic name.",
    errors.UnsupportedVersionError: "Use a broker of Kafka 2.5 or later.",
    errors.KafkaConfigurationError: "Check --consumer-option and --producer-option.",
}


@contextmanager
def sorting_errors(doing: str) -> Iterator[None]:
    """Raises SetupError for what only an operator can mend, and UnavailableError for the rest."""
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        # A failed producer wraps the first error in a general one.
        cause = next((each for each in error.args if isinstance(each, errors.KafkaError)), error)
        message = f"Kafka failed while {doing}: {str(cause).rstrip('.') or type(cause).__name__}."
        for kind, remedy in _REMEDIES.items():
            # The producer has only the text of an error that the coordinator sent.
            is_quoted = type(cause) is errors.KafkaError and kind.__name__ in message
            if isinstance(cause, kind) or is_quoted:
                raise SetupError(f"{message} {remedy}") from error
        raise UnavailableError(message) from error
