"""A matrix for each language: fitted, then kept only where it beats the identity."""

import logging
from dataclasses import replace
from pathlib import Path

import msgspec
import regex
from tqdm import tqdm

from orthoner._model.lexicon import Lexicon, table_serving
from orthoner._model.manifest import PIVOT, Comparison, Language
from orthoner._vectors.embedder import Alignment, Embedder
from orthoner_train.dataset import Dataset
from orthoner_train.dictionaries import Pair
from orthoner_train.examples import Corpus, contents
from orthoner_train.procrustes import MIN_PAIRS, fit_language, vectors_of
from orthoner_train.recipe import NetworkRecipe, TrainingRecipe, digest
from orthoner_train.tables import Tables
from orthoner_train.trainer import Trainer

log = logging.getLogger(__name__)

_JUDGE_STEPS = 100  # for each epoch at least, or a small corpus would teach it nothing
_LATIN = regex.compile(r"\p{Latin}")


def fit_lexicon(
    tables: Tables, dictionaries: dict[str, list[Pair]], aliases: dict[str, str]
) -> Lexicon:
    """Keeps the matrices that beat the identity on held-out word pairs."""
    name = tables.name_for(PIVOT)
    words = sorted({pair.english for pairs in dictionaries.values() for pair in pairs})
    vectors = vectors_of(tables.opened[name], words)
    centre = vectors[vectors.any(axis=1)].mean(axis=0) if vectors.any() else None
    english = Embedder(tables.opened[name], Alignment(centre))
    alignments = {PIVOT: english.alignment}
    fingerprint = tables.sources[name].fingerprint
    languages = {PIVOT: Language(table=name, table_fingerprint=fingerprint, matrix="identity")}
    for lang, pairs in tqdm(dictionaries.items(), "aligning", leave=False):
        own = table_serving(lang, tables.sources)
        fit = None if own is None else fit_language(pairs, tables.opened[own], english)
        if own is None or fit is None:
            log.warning("No matrix for %s: the tables know under %d of its pairs.", lang, MIN_PAIRS)
            continue
        helps = fit.precision_at_1.fitted > fit.precision_at_1.identity
        alignments[lang] = fit.alignment if helps else replace(fit.alignment, matrix=None)
        languages[lang] = Language(
            table=own,
            table_fingerprint=tables.sources[own].fingerprint,
            matrix="fitted" if helps else "identity",
            latin_script=5 * sum(bool(_LATIN.match(pair.foreign)) for pair in pairs) > len(pairs),
            dictionary_pairs=fit.pairs,
            precision_at_1=fit.precision_at_1,
        )
    return Lexicon(tables.sources, tables.opened.__getitem__, languages, alignments, aliases)


def check_on_dev(
    lexicon: Lexicon, corpora: list[Corpus], labels: list[str], seed: int, folder: Path
) -> Lexicon:
    """Also drops a matrix unless a tagger that knows only English does better with it.

    The final model cannot be the judge: it prefers whichever matrix it was trained with.
    """
    english = [corpus for corpus in corpora if corpus.recipe.lang == PIVOT]
    train = [example for corpus in english for example in corpus.train]
    fitted = {lang for lang, each in lexicon.languages.items() if each.matrix == "fitted"}
    judged = [corpus for corpus in corpora if corpus.dev and corpus.recipe.lang in fitted]
    if not (train and judged):
        return lexicon
    log.info("Training an English-only tagger, to judge the matrices.")
    data = Dataset(train, labels, lexicon)
    batch_words = min(1000, 1 + int(data.lengths.sum()) // _JUDGE_STEPS)
    schedule = TrainingRecipe(epochs=4, batch_words=batch_words)
    trainer = Trainer(NetworkRecipe(hidden=96), schedule, labels, seed)
    dev = {c.recipe.path: Dataset(c.dev, labels, lexicon) for c in english if c.dev}
    name = digest(trainer, contents(train), lexicon.tables, list(lexicon.languages))
    judge = trainer.fit(data, dev or {"train": data}, folder / f"judge-{name}.pt")

    languages, alignments = dict(lexicon.languages), dict(lexicon.alignments)
    unrotated = {lang: replace(each, matrix=None) for lang, each in alignments.items()}
    for lang in dict.fromkeys(corpus.recipe.lang for corpus in judged):
        own = [corpus.dev for corpus in judged if corpus.recipe.lang == lang]
        with_matrix, without = (
            round(sum(judge.f1(Dataset(part, labels, tried)) for part in own) / len(own), 4)
            for tried in (lexicon, lexicon.with_alignments(languages, unrotated))
        )
        log.info("%s: dev F1 %.3f with its matrix, %.3f without", lang, with_matrix, without)
        languages[lang] = msgspec.structs.replace(
            languages[lang],
            matrix="fitted" if with_matrix > without else "identity",
            dev_f1=Comparison(fitted=with_matrix, identity=without),
        )
        if with_matrix <= without:
            alignments[lang] = unrotated[lang]
    return lexicon.with_alignments(languages, alignments)
