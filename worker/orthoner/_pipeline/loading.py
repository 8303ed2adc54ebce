"""From settings to a pipeline."""

import logging
from pathlib import Path

from msgspec.structs import replace

from orthoner._annotators.order import annotators_for
from orthoner._annotators.pii import PII
from orthoner._base.errors import DocumentError, SetupError
from orthoner._base.settings import listed
from orthoner._engines.choice import chosen_model
from orthoner._engines.runtimes import load_runtime
from orthoner._language.codes import UNDETERMINED
from orthoner._language.detection import FastTextIdentifier, Identifier, language_of_tag
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import LARGE_MODEL, ModelFolder
from orthoner._model.lexicon import Lexicon
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.cascade import Cascade, check_pair
from orthoner._pipeline.pipeline import Pipeline, Reading
from orthoner._pipeline.settings import PipelineSettings

log = logging.getLogger(__name__)


def load_pipeline(groups: PipelineSettings, messages: MessageSettings) -> Pipeline:
    """Raises SetupError, or UnavailableError if Triton is to choose the model and is down.

    Triton's answers are not checked yet: see `Pipeline.check_engine`.
    """
    settings, redact = groups.model, groups.annotators.redaction.redact
    folder = ModelFolder.open(chosen_model(settings))
    if settings.label_set == "fine" and not folder.manifest.coarse:
        log.warning("%s has no finer labels: --label-set changes nothing.", folder.manifest.name)
    if settings.cascade:
        check_pair(folder.manifest, ModelFolder.open(LARGE_MODEL).manifest)
    lexicon = folder.lexicon()
    cascade = _cascade(settings, lexicon) if settings.cascade else None
    runtime = load_runtime(replace(settings, triton="") if cascade else settings, folder, lexicon)
    identifier: Identifier = (
        FastTextIdentifier(Path(settings.language_model))
        if settings.language_model
        else LangidIdentifier()
    )
    annotators = annotators_for(groups.annotators, messages, folder.manifest)
    reading = Reading(messages.markup, _languages(settings, lexicon), settings.consistency)
    model = (folder.manifest, lexicon, folder.crf(), runtime)
    pipeline = Pipeline(*model, identifier, annotators, settings.label_set, reading, cascade)
    try:
        pipeline.given_language(messages.lang)
    except DocumentError as error:
        raise SetupError(f"--lang {messages.lang!r}: {error.detail}") from error
    givers = dict.fromkeys(folder.manifest.coarse, "--label-set fine") | dict.fromkeys(PII, "--pii")
    kept = groups.annotators.filter.keep_labels
    for flag, asked in {"--keep-labels": kept, "--redact": redact}.items():
        for label in (each for each in listed(asked) if each not in pipeline.labels):
            remedy = f"Add {givers[label]}, or choose" if label in givers else "Choose"
            raise SetupError(f"{flag}: nothing gives {label!r}. {remedy} from {pipeline.labels}.")
    for each in pipeline.lists:
        others = (label for other in annotators if other is not each for label in other.labels)
        each.needed_labels = {*listed(redact)} - {*folder.manifest.labels, *others}
    return pipeline


def _cascade(settings: ModelSettings, lexicon: Lexicon) -> Cascade:
    second = ModelFolder.open(LARGE_MODEL)
    return Cascade(second.manifest, load_runtime(settings, second, lexicon).engine, second.crf())


def _languages(settings: ModelSettings, lexicon: Lexicon) -> list[str]:
    languages = {tag: language_of_tag(tag) for tag in listed(settings.languages)}
    for tag, lang in languages.items():
        if lang == UNDETERMINED or not lexicon.supports(lang):
            raise SetupError(
                f"--languages: the model has no language {tag!r}. See `orthoner languages`."
            )
    return list(languages.values())
