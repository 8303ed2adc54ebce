"""`POST /v1/tag`: which requests are admitted. All of this runs on the server's event loop."""

import asyncio
from collections import Counter
from http import HTTPStatus

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from orthoner._http.access import Access
from orthoner._http.answers import Answer, refusal
from orthoner._http.batcher import Batcher
from orthoner._http.settings import HttpSettings

BODY_SECONDS = 30
_REQUEST_BYTES = 1024  # What even an empty request takes of the queue.
_UPLOAD_QUEUES = 4  # Bodies that are still arriving may take this many times the queue's size.
_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.REQUEST_TIMEOUT: {"Connection": "close"},
    HTTPStatus.TOO_MANY_REQUESTS: {"Retry-After": "1"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "5"},
}


def response_of(answer: Answer) -> Response:
    return Response(answer.body, answer.status, _HEADERS.get(answer.status), "application/json")


class _Uploads:
    """The bodies that are still arriving, each by its time-out.

    They take no room in the queue, so a stalled one keeps nobody out. When they take too much
    memory, the oldest are timed out at once.
    """

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._sizes: dict[asyncio.Timeout, int] = {}
        self._total = 0

    def grow(self, upload: asyncio.Timeout, size: int) -> None:
        self._sizes[upload] = self._sizes.get(upload, 0) + size
        self._total += size
        while self._total > self._most_bytes and len(self._sizes) > 1:
            oldest = next(each for each in self._sizes if each is not upload)
            self.remove(oldest)
            if not oldest.expired():
                oldest.reschedule(0)

    def remove(self, upload: asyncio.Timeout) -> None:
        self._total -= self._sizes.pop(upload, 0)

    def __contains__(self, upload: asyncio.Timeout) -> bool:
        return upload in self._sizes


class TagEndpoint:
    def __init__(self, batcher: Batcher, access: Access, settings: HttpSettings) -> None:
        self._batcher, self._access, self._settings = batcher, access, settings
        self._uploads = _Uploads(_UPLOAD_QUEUES * settings.max_queue_bytes)
        self.queued_bytes = 0
        self.statuses: Counter[int] = Counter()

    async def tag(self, request: Request) -> Response:
        found = self._refusal_by_headers(request) or await self._body(request)
        answer = found if isinstance(found, Answer) else await self._answer(found)
        self.statuses[answer.status.value] += 1
        return response_of(answer)

    def _refusal_by_headers(self, request: Request) -> Answer | None:
        headers = request.headers
        if not self._access.allows_tagging(headers.get("authorization", "").encode("latin-1")):
            detail = "Send the server's token in the header `Authorization: Bearer TOKEN`."
            return refusal(HTTPStatus.UNAUTHORIZED, "unauthorized", detail)
        if headers.get("content-encoding", "identity") != "identity":
            detail = "The body is compressed. Send it as it is, in UTF-8."
            return refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "invalid_encoding", detail)
        return self._refusal_by_size(int(headers.get("content-length", 0)))

    def _refusal_by_size(self, size: int) -> Answer | None:
        if size <= (most := self._settings.max_request_bytes):
            return None
        detail = f"The request is over {most:,} bytes. Split it, or raise --max-request-bytes."
        return refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "input_too_large", detail)

    async def _body(self, request: Request) -> bytes | Answer:
        body, upload = bytearray(), asyncio.timeout(BODY_SECONDS)
        try:
            async with upload:
                self._uploads.grow(upload, 0)
                async for chunk in request.stream():
                    body += chunk
                    self._uploads.grow(upload, len(chunk))
                    if refused := self._refusal_by_size(len(body)):
                        return refused
            return bytes(body)
        except (TimeoutError, ClientDisconnect):
            if upload not in self._uploads:
                return self._overloaded()
            detail = f"The body did not arrive within {BODY_SECONDS} s. Send it again."
            return refusal(HTTPStatus.REQUEST_TIMEOUT, "timeout", detail)
        finally:
            self._uploads.remove(upload)

    async def _answer(self, body: bytes) -> Answer:
        """Refuses if the queue is full. A request that is alone always fits."""
        size = max(len(body), _REQUEST_BYTES)
        if self.queued_bytes and self.queued_bytes + size > self._settings.max_queue_bytes:
            return self._overloaded()
        self.queued_bytes += size
        try:
            return await asyncio.wrap_future(self._batcher.submit(body))
        finally:
            self.queued_bytes -= size

    def _overloaded(self) -> Answer:
        detail = (
            f"Over {self._settings.max_queue_bytes:,} bytes of requests are waiting. Try again "
            "shortly, send fewer at once, or run more servers."
        )
        return refusal(HTTPStatus.TOO_MANY_REQUESTS, "overloaded", detail)
