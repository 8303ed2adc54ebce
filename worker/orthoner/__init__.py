"""Named-entity recognition for Kafka streams, in many languages, from one model.

>>> import orthoner
>>> [result] = orthoner.load("multilingual").tag(["It is raining in Lisbon."])
>>> [(entity["text"], entity["label"]) for entity in result["entities"]]
[('Lisbon', 'LOC')]
"""

from orthoner._errors import DocumentError, OrthonerError, SetupError, UnavailableError
from orthoner._results import Entity, Result
from orthoner._tagger import Tagger, load

__version__ = "0.1.0"

__all__ = [
    "DocumentError",
    "Entity",
    "OrthonerError",
    "Result",
    "SetupError",
    "Tagger",
    "UnavailableError",
    "load",
]
