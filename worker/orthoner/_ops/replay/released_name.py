"""Release 0.1.0 named a checkpoint after every setting that it had, in this order. Never edit."""

from collections.abc import Mapping

RELEASED_MODEL = "multilingual"
_GROUPS = {
    "cut": "file_format encoding scheme partitions offsets since until sample seed limit",
    "connection": "bootstrap tls tls_ca_file tls_cert_file tls_key_file tls_key_password_file "
    "sasl_mechanism sasl_username sasl_password_file oauth_token_url oauth_scope consumer_option "
    "producer_option",
    "model": "model language_model precision names names_ignore_case rules keep_labels min_score "
    "triton triton_timeout triton_tls triton_ca_file triton_cert_file triton_key_file "
    "triton_headers_file",
    "messages": "input_format text_field id_field lang_field lang offset_unit copy_text "
    "copy_fields registry_url registry_auth_file registry_ca_file",
}
RELEASED_SETTINGS = {"output_format", *" ".join(_GROUPS.values()).split()}


def released_job(route: Mapping[str, object], settings: Mapping[str, object]) -> object:
    values = {**settings, "model": settings["model"] or RELEASED_MODEL}
    groups = {name: {key: values[key] for key in keys.split()} for name, keys in _GROUPS.items()}
    output = {"output_format": values["output_format"]}
    return [{**route, **groups, "create_topics": False, "output": output}]
