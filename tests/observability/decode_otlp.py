"""Reads OTLP requests with OpenTelemetry's own message definitions.

Each line of standard input is a request in base64. Each line of standard output is its spans.
"""

import base64
import json
import sys
from collections.abc import Iterable
from typing import Any

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status


def with_base64_ids(members: dict[str, Any]) -> dict[str, Any]:
    """OTLP's JSON differs from protobuf's only in having its ids in hexadecimal."""
    for key in members.keys() & {"traceId", "spanId", "parentSpanId"}:
        members[key] = base64.b64encode(bytes.fromhex(members[key])).decode()
    return members


def parse(body: bytes) -> ExportTraceServiceRequest:
    request = ExportTraceServiceRequest()
    if body.startswith(b"{"):
        return json_format.ParseDict(json.loads(body, object_hook=with_base64_ids), request)
    request.ParseFromString(body)
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size, "The request has fields that OTLP does not define."
    return request


def as_dict(attributes: Iterable[KeyValue]) -> dict[str, Any]:
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def spans_in(request: ExportTraceServiceRequest) -> list[dict[str, Any]]:
    return [
        {
            "resource": as_dict(process.resource.attributes),
            "scope": scope.scope.name,
            "traceId": span.trace_id.hex(),
            "spanId": span.span_id.hex(),
            "parentId": span.parent_span_id.hex(),
            "state": span.trace_state,
            "name": span.name,
            "kind": Span.SpanKind.Name(span.kind),
            "startMs": span.start_time_unix_nano / 1e6,
            "endMs": span.end_time_unix_nano / 1e6,
            "attributes": as_dict(span.attributes),
            "failed": span.status.code == Status.STATUS_CODE_ERROR,
        }
        for process in request.resource_spans
        for scope in process.scope_spans
        for span in scope.spans
    ]


for line in sys.stdin:
    print(json.dumps(spans_in(parse(base64.b64decode(line)))), flush=True)
