"""An OpenTelemetry span for each record that carries a W3C `traceparent`."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from orthoner._base.errors import SetupError
from orthoner._transport.transport import Record
from orthoner._worker.forwarding import TRACEPARENT, Forwarding
from orthoner._worker.replies import Reply

_TRACESTATE = "tracestate"
_ROUTE = "/v1/traces"
_EXPORT_SECONDS = 2
# The messaging conventions are not stable yet, so the spans say which version they follow.
_CONVENTIONS = "https://opentelemetry.io/schemas/1.37.0"


class Tracing:
    """Spans are exported in the background, and dropped if the collector is away."""

    def __init__(self, endpoint: str, group: str, model: str, forwarding: Forwarding) -> None:
        if not endpoint.startswith(("http://", "https://")):
            raise SetupError("--otlp-endpoint takes a URL, such as http://localhost:4318.")
        url = endpoint.rstrip("/").removesuffix(_ROUTE) + _ROUTE
        named = Resource.create({"service.name": "orthoner"}).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=named, shutdown_on_exit=False)
        exporter = OTLPSpanExporter(url, timeout=_EXPORT_SECONDS)
        self._provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=1000))
        self._tracer = self._provider.get_tracer("orthoner", schema_url=_CONVENTIONS)
        self._propagator = TraceContextTextMapPropagator()
        # A tracestate is free text. It is exported with the span, and quoted in warnings.
        keeps_state = forwarding.keeps_header(_TRACESTATE)
        self._read_headers = (TRACEPARENT, _TRACESTATE) if keeps_state else (TRACEPARENT,)
        logging.getLogger("opentelemetry.trace").setLevel(logging.ERROR)
        self._attributes = {
            "messaging.system": "kafka",
            "messaging.operation.name": "process",
            "messaging.operation.type": "process",
            "messaging.consumer.group.name": group,
            "orthoner.model": model,
        }

    @contextmanager
    def batch(self, records: Sequence[Record]) -> Iterator[Callable[[list[Reply]], list[Reply]]]:
        """Yields a function that makes each span the parent in its reply's headers."""
        spans = {i: span for i, record in enumerate(records) if (span := self._started(record))}
        try:
            yield partial(self._continued, spans)
        except Exception:
            for span in spans.values():
                _fail(span, "interrupted", "It will be delivered again.")
            raise
        finally:
            for span in spans.values():
                span.end()

    def close(self) -> None:
        self._provider.shutdown()

    def _started(self, record: Record) -> trace.Span | None:
        carrier = {
            name: value.decode("latin-1")
            for name, value in record.headers
            if name in self._read_headers
        }
        if TRACEPARENT not in carrier:
            return None
        context = self._propagator.extract(carrier)
        if not trace.get_current_span(context).get_span_context().is_valid:
            return None
        place: dict[str, str | int] = {
            "messaging.destination.name": record.topic,
            "messaging.destination.partition.id": str(record.partition),
            "messaging.kafka.offset": record.offset,
        }
        if record.value is None:
            place["messaging.kafka.message.tombstone"] = True
        kind = trace.SpanKind.CONSUMER
        span = self._tracer.start_span(
            f"process {record.topic}", context, kind, {**self._attributes, **place}
        )
        return span if span.is_recording() else None

    def _continued(self, spans: dict[int, trace.Span], replies: list[Reply]) -> list[Reply]:
        replies = list(replies)
        for index, span in spans.items():
            reply = replies[index]
            span.set_attribute("orthoner.outcome", reply.kind)
            if reply.is_dead_letter:  # It keeps the original's headers, to be sent back as it came.
                _fail(span, reply.kind, reply.kind)
            elif reply.message is not None:
                own: dict[str, str] = {}
                self._propagator.inject(own, trace.set_span_in_context(span))
                headers = [
                    (name, own[TRACEPARENT].encode() if name == TRACEPARENT else value)
                    for name, value in reply.message.headers
                ]
                replies[index] = Reply(reply.kind, replace(reply.message, headers=headers))
        return replies


def _fail(span: trace.Span, kind: str, description: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR, description)
