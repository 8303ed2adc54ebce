"""All that `load_pipeline` takes, but for how messages are read."""

from msgspec import field

from orthoner._annotators.settings import AnnotatorSettings
from orthoner._base.settings import SettingsGroups
from orthoner._model.settings import ModelSettings


class PipelineSettings(SettingsGroups, frozen=True, kw_only=True):
    model: ModelSettings = field(default_factory=ModelSettings)
    annotators: AnnotatorSettings = field(default_factory=AnnotatorSettings)
