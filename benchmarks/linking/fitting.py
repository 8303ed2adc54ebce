"""Fits the weights of linking/choice.py on one half of LGL."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.linking.gold import FITTED, articles, overlapping, tagged
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.linking.choice import WEIGHTS, Options
from orthoner._annotators.linking.gazetteer import Gazetteer
from orthoner._annotators.linking.linker import mentions_in
from orthoner._annotators.linking.places import questions_of

# Weights are drawn towards these, or else towards 0. LGL is local news, nearly all of one country,
# so those that matter in world news are held more firmly.
_HELD = {"doubt": -2.3, "fame": 1.0, "capital": 0.7, "country": 3.0, "speaks_language": 2.0}
_HELD |= {"region": 2.5, "same_country": 0.8, "in_named_country": 1.0, "among_famous": 2.5}
_EXPECTED = _HELD | {"size": 1.5, "addressed": 6.0, "misaddressed": -2.0}
_PULL, _HELD_PULL, _ROUNDS = 0.3, 30.0, 4


def fitted_weights(data: Path) -> dict[str, float]:
    """Maximises the chance of the gold place, or of "unlisted" where it is no candidate."""
    options, is_gold, has_gold = _examples(data)
    expected = weights = np.array([_EXPECTED.get(name, 0.0) for name in WEIGHTS])
    pulls = np.array([_HELD_PULL if name in _HELD else _PULL for name in WEIGHTS])

    def loss(weights: np.ndarray, features: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(features @ weights)
        total, gold = (np.bincount(options.questions, each) for each in (odds, odds * is_gold))
        slopes = odds * (1 / total[options.questions] - is_gold / gold[options.questions])
        slopes *= has_gold[options.questions]
        distances = weights - expected
        value = np.log(total / gold)[has_gold].sum() + pulls @ distances**2
        return value, features.T @ slopes + 2 * pulls * distances

    for _ in range(_ROUNDS):  # The features of context depend on the weights.
        features = options.features(dict(zip(WEIGHTS, weights, strict=True)))
        matrix = np.stack([features[name] for name in WEIGHTS], axis=1)
        weights = minimize(loss, weights, (matrix,), "L-BFGS-B", jac=True).x
    return dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True))


def _examples(data: Path) -> tuple[Options, np.ndarray, np.ndarray]:
    """Also which options are right, and which questions have a gold answer."""
    some, gazetteer, golds = articles(data, "lgl")[FITTED], Gazetteer(), {}
    documents = mentions_in(DocumentBatch([each["text"] for each in some]), tagged(some, False))
    for article, document in zip(some, documents, strict=True):
        spans = [each for each in article["spans"] if each["id"]]
        for entity, mention in document.placed:
            for span in overlapping(entity, spans):
                golds.setdefault(mention, int(span["id"].removeprefix("geonames:")))
    questions, mentions = zip(*questions_of(gazetteer, documents), strict=True)
    wanted = np.array([next(filter(None, map(golds.get, own)), -1) for own in mentions])
    options = Options(gazetteer.table, questions)
    numbers = gazetteer.table.rows["number"][options.rows.clip(0)]
    is_gold = numbers == wanted[options.questions]
    is_gold |= (options.rows <= 0) & (np.bincount(options.questions, is_gold) == 0)[
        options.questions
    ]
    return options, is_gold, wanted > 0
