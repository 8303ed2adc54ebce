"""From settings to a pipeline."""

import logging
from pathlib import Path

from msgspec.structs import replace

from orthoner._annotators.order import annotators_for
from orthoner._base.errors import DocumentError, SetupError
from orthoner._base.settings import listed
from orthoner._engines.choice import chosen_model, second_model
from orthoner._engines.loading import load_model
from orthoner._language.codes import UNDETERMINED
from orthoner._language.detection import FastTextIdentifier, Identifier, language_of_tag
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner._model.lexicon import Lexicon
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.cascade import Cascade, threshold_for
from orthoner._pipeline.pipeline import Pipeline, Reading
from orthoner._pipeline.settings import PipelineSettings

log = logging.getLogger(__name__)


def load_pipeline(groups: PipelineSettings, messages: MessageSettings) -> Pipeline:
    """Raises SetupError, or UnavailableError if Triton is to choose the model and is down.

    Triton's answers are not checked yet: see `Pipeline.check_engine`.
    """
    settings, redact = groups.model, groups.annotators.redaction.labels
    folder = ModelFolder.open(chosen_model(settings))
    if settings.label_set == "fine" and not folder.manifest.coarse:
        log.warning("%s has no finer labels: --label-set changes nothing.", folder.manifest.name)
    second = _second_folder(settings, folder)
    model = load_model(replace(settings, triton="") if second else settings, folder)
    threshold = threshold_for(folder.manifest, settings.cascade_share)
    cascade = Cascade(load_model(settings, second, beside=model), threshold) if second else None
    identifier: Identifier = (
        FastTextIdentifier(Path(settings.language_model))
        if settings.language_model
        else LangidIdentifier()
    )
    annotators = annotators_for(groups.annotators, messages, folder.manifest)
    reading = Reading(messages.markup, _languages(settings, model.lexicon), settings.consistency)
    pipeline = Pipeline(model, identifier, annotators, settings.label_set, reading, cascade)
    try:
        pipeline.given_language(messages.lang)
    except DocumentError as error:
        raise SetupError(f"--lang {messages.lang!r}: {error.detail}") from error
    givers = dict.fromkeys(folder.manifest.coarse, "--label-set fine")
    kept = listed(groups.annotators.filter.keep_labels)
    for flag, asked in {"--keep-labels": kept, "--redact": redact}.items():
        for label in (each for each in asked if each not in pipeline.labels):
            remedy = f"Add {givers[label]}, or choose" if label in givers else "Choose"
            raise SetupError(f"{flag}: nothing gives {label!r}. {remedy} from {pipeline.labels}.")
    for each in pipeline.lists:
        others = (label for other in annotators if other is not each for label in other.labels)
        each.needed_labels = {*redact} - {*folder.manifest.labels, *others}
    return pipeline


def _second_folder(settings: ModelSettings, first: ModelFolder) -> ModelFolder | None:
    if not (name := second_model(settings)):
        if settings.cascade_share != ModelSettings().cascade_share:
            raise SetupError("--cascade-share needs a second model. Add --second-model NAME.")
        return None
    second = ModelFolder.open(name)
    if second.manifest == first.manifest:
        raise SetupError(
            f"{first.manifest.name} would be both models of the cascade. Choose --model "
            f"{SMALL_MODEL} and a larger --second-model, or leave out the cascade."
        )
    return second


def _languages(settings: ModelSettings, lexicon: Lexicon) -> list[str]:
    languages = {tag: language_of_tag(tag) for tag in listed(settings.languages)}
    for tag, lang in languages.items():
        if lang == UNDETERMINED or not lexicon.supports(lang):
            raise SetupError(
                f"--languages: the model has no language {tag!r}. See `orthoner languages`."
            )
    return list(languages.values())
