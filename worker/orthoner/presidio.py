"""A recogniser for Presidio's analyser. Needs the `presidio` extra."""

from typing import Any

import orthoner
from orthoner._base.errors import require_extra

require_extra("presidio", "presidio_analyzer")

from presidio_analyzer import EntityRecognizer, RecognizerResult  # noqa: E402

__all__ = ["OrthonerRecognizer"]

# A label that Presidio has no name for keeps its own.
_PRESIDIO_NAMES = {
    "PER": "PERSON",
    "LOC": "LOCATION",
    "ADDRESS": "LOCATION",
    "ORG": "ORGANIZATION",
    "NORP": "NRP",
    "DATE": "DATE_TIME",
    "TIME": "DATE_TIME",
    "BIRTH_DATE": "DATE_TIME",
    "EMAIL": "EMAIL_ADDRESS",
    "PHONE": "PHONE_NUMBER",
    "IBAN": "IBAN_CODE",
    "CARD": "CREDIT_CARD",
    "IP": "IP_ADDRESS",
}
_NOT_PERSONAL = {"MISC", "PRODUCT", "EVENT", "WORK", "MONEY", "PERCENT"}


class OrthonerRecognizer(EntityRecognizer):
    """Finds names and personal data in one language, under Presidio's entity names.

    `settings` are those of `orthoner.load`.
    """

    def __init__(self, supported_language: str = "en", **settings: Any) -> None:
        # Its entities are then all that redaction would remove, beside places and organisations.
        settings.setdefault("redact", "personal")
        self._tagger = orthoner.load(lang=supported_language, offset_unit="codepoint", **settings)
        labels = (label for label in self._tagger.labels if label not in _NOT_PERSONAL)
        super().__init__(
            supported_entities=list(dict.fromkeys(map(_presidio_name, labels))),
            supported_language=supported_language,
            version=orthoner.__version__,
        )

    def load(self) -> None:
        """The model is loaded already: its labels are the supported entities."""

    def analyze(
        self, text: str, entities: list[str], nlp_artifacts: object = None
    ) -> list[RecognizerResult]:
        [result] = self._tagger.tag([text])
        return [
            RecognizerResult(name, each["start"], each["end"], each["score"])
            for each in result["entities"]
            if (name := _presidio_name(each["label"])) in (entities or self.supported_entities)
        ]


def _presidio_name(label: str) -> str:
    return _PRESIDIO_NAMES.get(label, label)
