"""A new tagger on word vectors: its tables, a matrix for each language, and its word lists."""

import dataclasses
import logging
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import PIVOT, Comparison
from orthoner_train.alignment.dictionaries import load_dictionaries, true_cased
from orthoner_train.alignment.lexicon import fit_lexicon
from orthoner_train.alignment.tables import load_tables
from orthoner_train.data.datasets import Dataset
from orthoner_train.networks.tagger import dimension_of
from orthoner_train.networks.vectors.encoder import MAX_LANGUAGES, WordEncoder
from orthoner_train.networks.vectors.tagger import VectorsTagger
from orthoner_train.networks.vectors.word_lists import capital_shares, word_lists
from orthoner_train.recipe import AugmentRecipe, ReaderRecipe, StageRecipe, VectorsRecipe
from orthoner_train.stages import Stages

log = logging.getLogger(__name__)

_JUDGE_STEPS = 100  # for each epoch at least, or a small corpus would teach it nothing


def new_tagger(stages: Stages, encoder: VectorsRecipe, data: Path) -> tuple[VectorsTagger, Stages]:
    """The tagger, and `stages` with the dictionaries of the languages that got a matrix."""
    recipe, trained = stages.recipe, [each for each in stages.datasets if each.use == "train"]
    dictionaries = load_dictionaries(recipe.alignment, data)
    if recipe.alignment.true_case:
        gold = (each.shard for each in trained if each.origin.use == "labels")
        shares = capital_shares(chain.from_iterable(gold), [])
        dictionaries = {lang: true_cased(pairs, shares) for lang, pairs in dictionaries.items()}
    tables = load_tables(encoder.tables, data)
    for each in stages.datasets:
        tables.name_for(each.shard.lang)
    lexicon = fit_lexicon(tables, dictionaries, recipe.alignment, data)
    if not recipe.alignment.plain:
        lexicon = _checked_on_dev(lexicon, stages)
    aligned = {lang: pairs for lang, pairs in dictionaries.items() if lang in lexicon.languages}
    start = (lexicon.tables, lexicon.languages)
    stages = dataclasses.replace(stages, dictionaries=aligned, start=start)
    mixture = stages.mixture(len(recipe.stage) - 1)
    lexicon = _numbered(lexicon, trained, mixture.translators)
    epoch = mixture.draw(0, np.random.default_rng(recipe.seed))
    lists = word_lists(encoder, epoch, chain.from_iterable(aligned.values()), data)
    torch.manual_seed(recipe.seed)
    words = WordEncoder(encoder, dimension_of(lexicon), lists)
    return VectorsTagger(recipe.labels, recipe.readers, words, lexicon, tables.projections), stages


def _numbered(lexicon: Lexicon, trained: Sequence[Dataset], translated: Collection[str]) -> Lexicon:
    """Notes what each language is trained on, and numbers those that have real text."""
    seen = {(e.shard.lang, "teacher" if e.origin.use == "text" else "labels") for e in trained}
    numbered = sorted({lang for lang, _ in seen})[: MAX_LANGUAGES - 1]
    seen |= {(lang, "translations") for lang in translated}
    languages = {
        lang: replace(
            entry,
            number=numbered.index(lang) + 1 if lang in numbered else 0,
            trained_on=sorted(kind for own, kind in seen if own == lang),
        )
        for lang, entry in lexicon.languages.items()
    }
    return lexicon.with_alignments(languages, lexicon.alignments)


def _checked_on_dev(lexicon: Lexicon, stages: Stages) -> Lexicon:
    """Drops a matrix unless a tagger that knows only English does better with it.

    The final model cannot be the judge: it prefers whichever matrix it was trained with.
    """
    gold = [each for each in stages.datasets if each.origin.use == "labels"]
    dev_languages = {e.shard.lang for e in gold if e.use == "dev" and e.shard.has_names.any()}
    fitted = {lang for lang, each in lexicon.languages.items() if each.matrix == "fitted"}
    english = [dataclasses.replace(e, weight=1) for e in gold if e.shard.lang == PIVOT]
    words = sum(each.shard.size for each in english if each.use == "train")
    if not (words and fitted & dev_languages):
        return lexicon
    log.info("Training an English-only tagger, to judge the matrices.")
    batch_words = min(1000, 1 + words // _JUDGE_STEPS)
    stage = StageRecipe(epochs=4, batch_words=batch_words, learning_rate=0.003, dropout=0.2)
    readers = {"judge": ReaderRecipe(hidden=96)}
    recipe = replace(stages.recipe, readers=readers, stage=[stage], augment=AugmentRecipe())
    torch.manual_seed(recipe.seed)
    encoder = WordEncoder(VectorsRecipe(), dimension_of(lexicon), {})
    judge = VectorsTagger(recipe.labels, readers, encoder, lexicon, {})
    Stages(recipe, english, stages.run, (lexicon.tables, list(lexicon.languages))).fit(judge)

    def dev_f1(lang: str, tried: Lexicon) -> float:
        judge.lexicon, own = tried, [each for each in gold if each.shard.lang == lang]
        return round(Stages(recipe, own, stages.run).score(judge), 4)

    languages, alignments = dict(lexicon.languages), dict(lexicon.alignments)
    unrotated = {lang: dataclasses.replace(each, matrix=None) for lang, each in alignments.items()}
    for lang in sorted(fitted & dev_languages):
        with_matrix = dev_f1(lang, lexicon)
        without = dev_f1(lang, lexicon.with_alignments(languages, unrotated))
        log.info("%s: dev F1 %.3f with its matrix, %.3f without", lang, with_matrix, without)
        languages[lang] = replace(
            languages[lang],
            matrix="fitted" if with_matrix > without else "identity",
            dev_f1=Comparison(fitted=with_matrix, identity=without),
        )
        if with_matrix <= without:
            alignments[lang] = unrotated[lang]
    return lexicon.with_alignments(languages, alignments)
