"""Logins and certificates of services that cannot run here, against a stand-in listener."""

import socket
import ssl
import struct
import sys
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace
from unittest.mock import MagicMock

import orjson
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from kafka import errors
from kafka.net.sasl import get_sasl_mechanism
from kafka.producer.transaction_manager import InitProducerIdHandler

from orthoner import SetupError, UnavailableError
from orthoner._base.background import in_background
from orthoner._transport.kafka import clients
from orthoner._transport.kafka.errors import sorting_errors
from orthoner._transport.kafka.listener import check_listeners
from orthoner._transport.kafka.security import security_config
from orthoner._transport.kafka.topics import TopicRules
from orthoner._transport.settings import ConnectionSettings
from orthoner._transport.transport import Message
from tests.servers import GUARANTEES, connector_for, settings_for
from tests.transport.test_transports import joined

SASL_AUTHENTICATE = 36


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With an authority as `openssl req -x509` long made them: it names no key usage."""
    folder, key = tmp_path_factory.mktemp("pem"), ec.generate_private_key(ec.SECP256R1())
    extensions = {
        "ca": x509.BasicConstraints(ca=True, path_length=None),
        "broker": x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]),
    }
    issuer, day = x509.Name.from_rfc4514_string("CN=ca"), timedelta(days=1)
    for serial, (name, extension) in enumerate(extensions.items(), 1):
        subject, now = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), serial, now - day, now + day
        )
        signed = builder.add_extension(extension, critical=False).sign(key, hashes.SHA256())
        (folder / name).write_bytes(signed.public_bytes(serialization.Encoding.PEM))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / "key").write_bytes(key.private_bytes(*form, serialization.NoEncryption()))
    return folder


@contextmanager
def listener(folder, last_word):
    """Says yes to every request, and ends a login with `last_word`. Yields the logins it saw."""
    context, logins = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(folder / "broker", folder / "key")

    def serve():
        while True:
            bare, _ = server.accept()
            with suppress(OSError), context.wrap_socket(bare, server_side=True) as connection:
                while request := connection.recv(4096):
                    if struct.unpack_from(">h", request, 4) == (SASL_AUTHENTICATE,):
                        logins.append(request[18:])
                    body = request[8:12] + struct.pack(">hhi", 0, -1, len(last_word)) + last_word
                    connection.sendall(struct.pack(">i", len(body)) + body)

    with socket.create_server(("127.0.0.1", 0)) as server:
        in_background(serve)
        yield f"127.0.0.1:{server.getsockname()[1]}", logins


def log_in(folder, last_word=b"", **settings):
    with listener(folder, last_word) as (address, logins):
        chosen = {"tls_ca_file": str(folder / "ca"), "tls_lenient": True} | settings
        check_listeners(address, security_config(ConnectionSettings(**chosen)))
    return logins


def test_a_certificate_that_only_strict_checks_refuse_names_the_flag(folder, monkeypatch):
    def as_in_python_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    with pytest.raises(SetupError, match=r"cannot trust: .* add --tls-lenient"):
        log_in(folder, tls_lenient=False)
    assert log_in(folder) == []


def test_oauth_extensions_travel_with_the_token(folder, monkeypatch):
    monkeypatch.setenv("ORTHONER_SASL_PASSWORD", "t")
    extensions = ["logicalCluster=lkc-1", "identityPoolId=pool-2"]
    [login] = log_in(folder, sasl_mechanism="OAUTHBEARER", oauth_extension=extensions)
    assert login == b"n,,\1auth=Bearer t\1logicalCluster=lkc-1\1identityPoolId=pool-2\1\1"
    with pytest.raises(SetupError, match="KEY=VALUE"):
        log_in(folder, sasl_mechanism="OAUTHBEARER", oauth_extension=["lkc-1"])


@pytest.fixture
def aws_credentials(monkeypatch):
    """What botocore finds. It is a stand-in too: the real one would search the network."""
    keys = SimpleNamespace(access_key="AKID", secret_key="secret", token=None)
    find = MagicMock(return_value=SimpleNamespace(get_frozen_credentials=lambda: keys))
    session = SimpleNamespace(get_credentials=find, get_config_variable=lambda name: "eu-west-1")
    monkeypatch.setitem(sys.modules, "botocore", SimpleNamespace(__spec__=True))
    monkeypatch.setitem(sys.modules, "botocore.session", SimpleNamespace(Session=lambda: session))
    return find


def test_msk_gets_a_signature_and_missing_credentials_are_named(folder, aws_credentials):
    [login] = map(orjson.loads, log_in(folder, b"{}", sasl_mechanism="AWS_MSK_IAM"))
    assert (login["host"], login["action"]) == ("127.0.0.1", "kafka-cluster:Connect")
    assert login["x-amz-credential"].endswith("/eu-west-1/kafka-cluster/aws4_request")
    aws_credentials.return_value = None
    with pytest.raises(SetupError, match=r"found no credentials.*AWS credentials"):
        log_in(folder, b"{}", sasl_mechanism="AWS_MSK_IAM")


def test_a_source_of_credentials_that_does_not_answer_is_an_outage(folder, aws_credentials):
    aws_credentials.side_effect = type("CredentialRetrievalError", (Exception,), {})("timed out")
    with pytest.raises(UnavailableError, match="timed out"):
        log_in(folder, b"{}", sasl_mechanism="AWS_MSK_IAM")


def test_credentials_that_were_there_before_are_waited_for(folder, aws_credentials, monkeypatch):
    monkeypatch.setattr(clients, "KafkaAdminClient", MagicMock(side_effect=dict))
    with listener(folder, b"{}") as (address, _):
        tls = {"tls_ca_file": str(folder / "ca"), "tls_lenient": True}
        own = clients.Clients(
            ConnectionSettings(bootstrap=address, sasl_mechanism="AWS_MSK_IAM", **tls)
        )
        config = own.admin()
        aws_credentials.return_value = None
        with pytest.raises(UnavailableError, match="found no credentials"):
            own.admin()
    # A running client logs in again whenever it opens a connection.
    mechanism = get_sasl_mechanism("AWS_MSK_IAM")(host="broker", **config)
    with pytest.raises(UnavailableError), sorting_errors("committing"):
        mechanism.auth_bytes()


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_a_user_who_may_not_write_idempotently_is_told_what_to_grant(
    topics, monkeypatch, guarantee
):
    handle = InitProducerIdHandler.handle_response
    refusal = SimpleNamespace(error_code=errors.ClusterAuthorizationFailedError.errno)
    monkeypatch.setattr(InitProducerIdHandler, "handle_response", lambda h, _: handle(h, refusal))
    connector = connector_for(topics, settings_for(topics, guarantee=guarantee))
    refused = pytest.raises(SetupError, match="kafka-cluster:WriteDataIdempotently")
    with refused, closing(joined(connector.connect())) as transport:
        transport.publish([Message(topics.output, None, b"a", [])])


def test_kerberos_asks_a_ticket_for_the_brokers_service_and_a_missing_one_is_named(
    folder, monkeypatch
):
    """The library is a stand-in, as there is no key distribution centre to ask."""
    gssapi = MagicMock(__spec__=True)
    context = gssapi.SecurityContext.return_value
    context.step.return_value, context.wrap.return_value.message = b"ticket", b"agreed"
    context.unwrap.return_value.message = b"\1\0\0\0"
    monkeypatch.setitem(sys.modules, "gssapi", gssapi)
    logins = log_in(folder, sasl_mechanism="GSSAPI", kerberos_service="streams")
    assert (logins, gssapi.Name.call_args.args) == ([b"ticket", b"agreed"], ("streams@127.0.0.1",))
    context.step.side_effect = RuntimeError("No Kerberos credentials available")
    with pytest.raises(SetupError, match="kinit"):
        log_in(folder, sasl_mechanism="GSSAPI")


@pytest.mark.parametrize(
    ("mechanism", "remedy"), [("AWS_MSK_IAM", "'aws' extra"), ("GSSAPI", "needs the package")]
)
def test_a_missing_package_is_named(monkeypatch, mechanism, remedy):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SetupError, match=remedy):
        security_config(ConnectionSettings(sasl_mechanism=mechanism))


def test_a_service_that_describes_no_topic_settings_is_no_obstacle():
    def refuse(*arguments, **options):
        raise errors.IncompatibleBrokerVersion("DescribeConfigs")

    rules = TopicRules({"out": 5000})
    rules.read(SimpleNamespace(describe_configs=refuse), ["out"])
    assert rules == TopicRules({"out": 5000})
