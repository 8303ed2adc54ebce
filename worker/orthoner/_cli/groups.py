"""The groups of settings that several commands take, as types for their parameters."""

from typing import Annotated

from orthoner._cli.options import Flags
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.settings import ConnectionSettings, SourceSettings, WorkerSettings

Pipeline = Annotated[PipelineSettings, Flags()]
Messages = Annotated[MessageSettings, Flags()]
InputMessages = Annotated[MessageSettings, Flags(without=["offset_unit"])]
Output = Annotated[OutputSettings, Flags()]
Source = Annotated[SourceSettings, Flags()]
UnscoredSource = Annotated[SourceSettings, Flags(without=["scheme", "tag_names"])]
Connection = Annotated[ConnectionSettings, Flags()]
ReadingConnection = Annotated[ConnectionSettings, Flags(without=["producer_option"])]
Worker = Annotated[WorkerSettings, Flags()]
