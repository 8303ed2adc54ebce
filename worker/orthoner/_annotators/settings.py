"""The settings of all annotators."""

from typing import Annotated

from msgspec import field

from orthoner._annotators.linking.settings import LinkSettings
from orthoner._annotators.lists.settings import ListSettings
from orthoner._annotators.pii.settings import PiiSettings
from orthoner._annotators.redaction.settings import RedactionSettings
from orthoner._annotators.rules.settings import RuleSettings
from orthoner._base.settings import Settings, SettingsGroups, about


class FilterSettings(Settings, frozen=True, kw_only=True):
    """Filter"""

    keep_labels: Annotated[str, about("Only entities with these labels, as in PER,ORG.")] = ""
    min_score: Annotated[float, about("Only entities with this score or more.", ge=0, le=1)] = 0.0


class AnnotatorSettings(SettingsGroups, frozen=True, kw_only=True):
    lists: ListSettings = field(default_factory=ListSettings)
    rules: RuleSettings = field(default_factory=RuleSettings)
    pii: PiiSettings = field(default_factory=PiiSettings)
    redaction: RedactionSettings = field(default_factory=RedactionSettings)
    linking: LinkSettings = field(default_factory=LinkSettings)
    filter: FilterSettings = field(default_factory=FilterSettings)
