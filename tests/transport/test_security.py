"""TLS, SASL and access rights, on a real broker with a listener for each."""

import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import orjson
import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from kafka import admin as kafka_admin

from orthoner import SetupError
from orthoner._ops.local.server import claim_port
from tests.harness.servers import LocalServer, Topics
from tests.servers import connector_for, document, drain, ids, scripted_worker, settings_for

PASSWORD = "hunter2 ünd more"
LISTENERS = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_PLAINTEXT", "BOTH": "SASL_SSL"}
MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]


def write_identity(issued, path, password=None):
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    encryption = (
        serialization.BestAvailableEncryption(password)
        if password
        else serialization.NoEncryption()
    )
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )
    path.write_bytes(pem + issued.cert_chain_pems[0].bytes())


def token(lifetime):
    """An unsigned JWT, which the broker's built-in validator takes."""
    claims = {"sub": "ada", "iat": time.time() - 99, "exp": time.time() + lifetime}
    parts = (
        base64.urlsafe_b64encode(orjson.dumps(part)).rstrip(b"=")
        for part in ({"alg": "none"}, claims)
    )
    return b".".join([*parts, b""]).decode()


def broker_properties(folder, addresses):
    modules = "org.apache.kafka.common.security"
    logins = {
        "plain": f'{modules}.plain.PlainLoginModule required user_ada="{PASSWORD}";',
        "scram-sha-256": f"{modules}.scram.ScramLoginModule required;",
        "scram-sha-512": f"{modules}.scram.ScramLoginModule required;",
        "oauthbearer": f"{modules}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="x";',
    }
    protocols = LISTENERS | {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
    return {
        "listeners": ",".join(
            ["{listeners}", *(f"{name}://{at}" for name, at in addresses.items())]
        ),
        "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(MECHANISMS),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
    } | {
        f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
        for listener in ("sasl", "both")
        for mechanism, login in logins.items()
    }


class SecuredBroker:
    def __init__(self, folder):
        self.folder = folder
        self.addresses = {name: f"127.0.0.1:{claim_port()}" for name in LISTENERS}
        authority, stranger = trustme.CA(), trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        stranger.cert_pem.write_to_path(folder / "other-ca.pem")
        write_identity(authority.issue_cert("127.0.0.1"), folder / "broker.pem")
        write_identity(authority.issue_cert("ada.test"), folder / "client.pem", PASSWORD.encode())
        write_identity(stranger.issue_cert("ada.test"), folder / "stranger.pem")
        for name, secret in {
            "password": PASSWORD,
            "wrong": "hunter3",
            "token": token(3600),
            "expired": token(-60),
        }.items():
            (folder / name).write_text(secret + "\n")

    def connection(self, listener, **settings):
        files = {
            key: str(self.folder / name) for key, name in settings.items() if key.endswith("_file")
        }
        return {"bootstrap": self.addresses[listener]} | settings | files


@pytest.fixture(scope="module")
def broker(java, tmp_path_factory):
    secured = SecuredBroker(tmp_path_factory.mktemp("secured"))
    properties = broker_properties(secured.folder, secured.addresses)
    with LocalServer(
        "kafka", secured.folder, *(f"--set={k}={v}" for k, v in properties.items())
    ) as server:
        secured.addresses["PLAINTEXT"] = server.ready().address
        with Topics(server.address, "").admin() as admin:
            for mechanism in (
                kafka_admin.ScramMechanism.SCRAM_SHA_256,
                kafka_admin.ScramMechanism.SCRAM_SHA_512,
            ):
                admin.alter_user_scram_credentials(
                    [kafka_admin.UserScramCredentialUpsertion("ada", mechanism, PASSWORD)]
                )
        yield secured


@pytest.fixture
def topics(broker):
    created = Topics.create(broker.addresses["PLAINTEXT"])
    created.publish([document("a")])
    return created


def login(mechanism, secret="password"):
    return {"sasl_mechanism": mechanism, "sasl_username": "ada", "sasl_password_file": secret}


TRUST = {"tls_ca_file": "ca.pem"}


@pytest.mark.parametrize(
    ("listener", "settings"),
    [
        ("TLS", TRUST),
        ("MUTUAL", TRUST | {"tls_cert_file": "client.pem", "tls_key_password_file": "password"}),
        ("SASL", login("PLAIN")),
        ("SASL", login("SCRAM-SHA-256")),
        ("BOTH", TRUST | login("SCRAM-SHA-512")),
        ("BOTH", TRUST | login("OAUTHBEARER", "token") | {"oauth_extension": ["logicalCluster=a"]}),
    ],
)
def test_right_credentials(broker, topics, listener, settings):
    drain(topics, connection=broker.connection(listener, **settings))
    assert ids(topics) == ["a"]


@pytest.mark.parametrize(
    ("listener", "settings", "remedy"),
    [
        ("TLS", {"tls_ca_file": "other-ca.pem"}, "--tls-ca-file"),
        ("TLS", {}, "uses TLS"),
        ("PLAINTEXT", TRUST, "does not use TLS"),
        ("MUTUAL", TRUST, "--tls-cert-file"),
        ("MUTUAL", TRUST | {"tls_cert_file": "stranger.pem"}, "--tls-cert-file"),
        ("MUTUAL", TRUST | {"tls_cert_file": "client.pem"}, "ORTHONER_TLS_KEY_PASSWORD"),
        ("SASL", login("PLAIN", "wrong"), "password"),
        ("SASL", login("SCRAM-SHA-256", "wrong"), "password"),
        ("BOTH", TRUST | login("SCRAM-SHA-512", "wrong"), "password"),
        ("SASL", login("OAUTHBEARER", "expired"), "token"),
        ("SASL", {}, "--sasl-mechanism"),
        ("PLAINTEXT", login("PLAIN"), "--sasl-mechanism"),
    ],
)
def test_wrong_credentials_stop_the_worker_with_the_remedy(
    broker, topics, listener, settings, remedy
):
    connector = connector_for(
        topics, settings_for(topics), **broker.connection(listener, **settings)
    )
    with pytest.raises(SetupError, match=remedy):
        connector.connect()


def test_a_token_is_bought_with_client_credentials(broker, topics):
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            client = base64.b64decode(self.headers["Authorization"].removeprefix("Basic "))
            is_known = (form, client) == (
                b"grant_type=client_credentials",
                b"ada:hunter2+%C3%BCnd+more",
            )
            self.send_response(200 if is_known else 401)
            self.end_headers()
            self.wfile.write(orjson.dumps({"access_token": token(600), "expires_in": 600}))

    with HTTPServer(("127.0.0.1", 0), Endpoint) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        url = {"oauth_token_url": f"http://127.0.0.1:{endpoint.server_port}/token"}
        drain(topics, connection=broker.connection("SASL", **login("OAUTHBEARER") | url))
        wrong = broker.connection("SASL", **login("OAUTHBEARER", "wrong") | url)
        with pytest.raises(SetupError, match="answered 401"):
            connector_for(topics, settings_for(topics), **wrong).connect()
        endpoint.shutdown()
    assert ids(topics) == ["a"]


@pytest.mark.parametrize(
    ("resource", "name", "remedy"),
    [
        ("TOPIC", "input", "Grant READ on it"),
        ("TOPIC", "output", "Grant WRITE on it"),
        ("GROUP", "group", "READ on the group"),
        ("TRANSACTIONAL_ID", "group", "transactional ids"),
    ],
)
def test_denied_access_stops_the_worker_and_logs_no_secret(
    broker, topics, start_worker, resource, name, remedy
):
    pattern = kafka_admin.ResourcePattern(
        kafka_admin.ResourceType[resource],
        getattr(topics, name),
        kafka_admin.ACLResourcePatternType.PREFIXED,
    )
    only_describe = kafka_admin.ACL(
        "User:ada",
        "*",
        kafka_admin.ACLOperation.DESCRIBE,
        kafka_admin.ACLPermissionType.ALLOW,
        pattern,
    )
    with topics.admin() as admin:
        admin.create_acls([only_describe])
    if resource == "GROUP":  # The one that gets furthest runs as a process, for its whole log.
        flags = ("--bootstrap", broker.addresses["SASL"], "--guarantee", "exactly-once")
        flags += ("--sasl-mechanism", "PLAIN", "--sasl-username", "ada")
        worker = start_worker(topics, *flags, env={"ORTHONER_SASL_PASSWORD": PASSWORD})
        assert worker.wait_for(remedy).popen.wait(30) == 1
        assert "hunter2" not in worker.output
    else:
        options = {
            "guarantee": "exactly-once",
            "connection": broker.connection("SASL", **login("PLAIN")),
        }
        with (
            pytest.raises(SetupError, match=remedy) as refusal,
            scripted_worker(topics, **options) as worker,
        ):
            worker.job.result(60)
        assert "hunter2" not in str(refusal.value)
    assert topics.committed() == 0
