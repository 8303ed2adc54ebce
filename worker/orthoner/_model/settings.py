"""The model, and where it runs."""

from typing import Annotated, Literal

from orthoner._base.settings import Settings, about, about_access, about_repeated


class ModelSettings(Settings, frozen=True, kw_only=True):
    """Model"""

    model: Annotated[
        str,
        about(
            "A model's name, NAME:VERSION, or its folder. Else multilingual-small, "
            "or the best that Triton holds."
        ),
    ] = ""
    second_model: Annotated[
        str,
        about(
            "A model that reads again the sentences that the first is unsure of, such as "
            "multilingual-xl. With --triton, only this one runs there."
        ),
    ] = ""
    cascade: Annotated[bool, about("Short for --second-model multilingual-large.")] = False
    cascade_share: Annotated[
        float, about("The share of typical text's words that the second model reads.", ge=0, le=1)
    ] = 0.4
    label_set: Annotated[
        Literal["coarse", "fine"],
        about("`fine` splits MISC into kinds, and adds DATE, TIME, MONEY and PERCENT."),
    ] = "coarse"
    language_model: Annotated[
        str, about("A fastText language model, such as lid.176.bin, to detect with.")
    ] = ""
    languages: Annotated[str, about_repeated("Detect only these languages, as in de,fr.")] = ""
    consistency: Annotated[
        bool, about("Give a name one label throughout a document, and find its short forms.")
    ] = True
    precision: Annotated[
        Literal["int8", "float32"], about("Of the in-process network. Triton chooses its own.")
    ] = "int8"
    triton: Annotated[
        str,
        about_access("Triton's gRPC address, HOST:PORT. Else the network runs in-process."),
    ] = ""
    triton_timeout: Annotated[float, about_access("Seconds for one Triton request.", gt=0)] = 30.0
    triton_tls: Annotated[bool, about_access("Use TLS to Triton. A CA file implies it.")] = False
    triton_ca_file: Annotated[str, about_access("PEM certificates to trust for Triton.")] = ""
    triton_cert_file: Annotated[str, about_access("Our PEM certificate, for mutual TLS.")] = ""
    triton_key_file: Annotated[str, about_access("The PEM key of that certificate.")] = ""
    triton_headers_file: Annotated[
        str,
        about_access("Lines of `name: value` for Triton. Or set ORTHONER_TRITON_HEADERS."),
    ] = ""
