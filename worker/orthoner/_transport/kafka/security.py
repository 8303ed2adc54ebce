"""TLS and SASL settings for kafka-python's clients."""

import importlib.util
import re
import ssl
import sys
import time
from typing import Any
from urllib.parse import quote_plus

from kafka.net.sasl.oauth import AbstractTokenProvider

from orthoner._base.errors import SetupError, require_extra
from orthoner._base.secrets import read_secret
from orthoner._transport.settings import ConnectionSettings

_TOKEN_LIFE_USED = 0.8
_KERBEROS_PACKAGE = "sspi" if sys.platform == "win32" else "gssapi"


def security_config(settings: ConnectionSettings) -> dict[str, Any]:
    """Holds secrets: never log it."""
    context = _tls_context(settings)
    if settings.sasl_mechanism == "none":
        if settings.sasl_username or settings.sasl_password_file or settings.oauth_token_url:
            raise SetupError("Credentials are set but no --sasl-mechanism. Name the broker's.")
        return {"security_protocol": "SSL" if context else "PLAINTEXT", "ssl_context": context}
    config: dict[str, Any] = {
        "security_protocol": "SASL_SSL" if context else "SASL_PLAINTEXT",
        "ssl_context": context,
        "sasl_mechanism": settings.sasl_mechanism,
    }
    if settings.sasl_mechanism == "AWS_MSK_IAM":
        require_extra("aws", "botocore")
        return config
    if settings.sasl_mechanism == "GSSAPI":
        if importlib.util.find_spec(_KERBEROS_PACKAGE) is None:
            raise SetupError(f"GSSAPI needs the package {_KERBEROS_PACKAGE}. Install it.")
        return config | {"sasl_kerberos_service_name": settings.kerberos_service}
    needs_user = settings.sasl_mechanism != "OAUTHBEARER" or settings.oauth_token_url
    if needs_user and not settings.sasl_username:
        raise SetupError(f"{settings.sasl_mechanism} needs --sasl-username.")
    if settings.sasl_mechanism == "OAUTHBEARER":
        provider = TokenProvider(settings)
        provider.token()  # Now, because the client would swallow the error.
        return config | {"sasl_oauth_token_provider": provider}
    password = _sasl_secret(settings)
    return config | {"sasl_plain_username": settings.sasl_username, "sasl_plain_password": password}


def _sasl_secret(settings: ConnectionSettings) -> str:
    secret = read_secret(settings.sasl_password_file, "ORTHONER_SASL_PASSWORD")
    if not secret:
        raise SetupError(
            f"{settings.sasl_mechanism} needs a secret. "
            "Set ORTHONER_SASL_PASSWORD, or give --sasl-password-file."
        )
    return secret


def _tls_context(settings: ConnectionSettings) -> ssl.SSLContext | None:
    is_implied = settings.tls_ca_file or settings.tls_cert_file
    if not (settings.tls or is_implied or settings.sasl_mechanism == "AWS_MSK_IAM"):
        return None
    files = settings.tls_ca_file
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file or None)
        if settings.tls_cert_file:
            files = f"{settings.tls_cert_file} {settings.tls_key_file}".strip()
            password = read_secret(settings.tls_key_password_file, "ORTHONER_TLS_KEY_PASSWORD")
            context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file or None, password)
    except OSError as error:
        raise SetupError(
            f"Cannot load {files}: {error.strerror}. Give PEM files, not a Java keystore, and "
            "for an encrypted key its password in ORTHONER_TLS_KEY_PASSWORD."
        ) from error
    if settings.tls_lenient:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """The secret itself as the token, or a token bought with it as OAuth client credentials."""

    def __init__(self, settings: ConnectionSettings) -> None:
        self._settings = settings
        self._token, self._renew_at = "", 0.0
        if not all(re.fullmatch(r"[A-Za-z]+=[!-~]+", each) for each in settings.oauth_extension):
            raise SetupError("--oauth-extension takes KEY=VALUE, such as logicalCluster=lkc-1.")

    def extensions(self) -> dict[str, str]:
        return dict(each.split("=", 1) for each in self._settings.oauth_extension)

    def token(self) -> str:
        if not self._settings.oauth_token_url:
            return _sasl_secret(self._settings)
        if time.monotonic() >= self._renew_at:
            self._token, lifetime = self._fetch()
            self._renew_at = time.monotonic() + _TOKEN_LIFE_USED * lifetime
        return self._token

    def _fetch(self) -> tuple[str, float]:
        from orthoner._transport.http import request  # Slow to import.

        settings = self._settings
        if not settings.oauth_token_url.startswith(("https://", "http://")):
            raise SetupError("--oauth-token-url must start with https://.")
        form = {"grant_type": "client_credentials"}
        if settings.oauth_scope:
            form["scope"] = settings.oauth_scope
        login = quote_plus(settings.sasl_username), quote_plus(_sasl_secret(settings))
        reply = request("token endpoint", "POST", settings.oauth_token_url, data=form, auth=login)
        if not reply.is_success:
            raise SetupError(
                f"The token endpoint answered {reply.status_code}. "
                "Check the URL, client id, secret and scope."
            )
        try:
            grant = reply.json()
            return str(grant["access_token"]), float(grant.get("expires_in", 60))
        except (ValueError, KeyError, TypeError):
            raise SetupError("The token endpoint sent no access_token. Check its URL.") from None
