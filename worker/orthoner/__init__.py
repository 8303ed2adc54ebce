"""Named-entity recognition for Kafka streams, in many languages, from one model.

>>> import orthoner
>>> [result] = orthoner.load().tag(["It is raining in Lisbon."])
>>> [(entity["text"], entity["label"]) for entity in result["entities"]]
[('Lisbon', 'LOC')]
"""

from orthoner._api import ErrorRow, Tagger, load
from orthoner._base.errors import DocumentError, OrthonerError, SetupError, UnavailableError
from orthoner._messages.results import Entity, Result

__version__ = "0.2.0"

__all__ = [
    "DocumentError",
    "Entity",
    "ErrorRow",
    "OrthonerError",
    "Result",
    "SetupError",
    "Tagger",
    "UnavailableError",
    "load",
]
