"""The routes, and who may call them. Nothing here logs a request, so no row's values reach a log."""

import ipaddress
import secrets
from typing import Any

import msgspec
import pydantic
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from classwright.errors import InputError
from classwright.server.description import MAX_BYTES, MAX_ROWS, describe
from classwright.workflow.classifier import Classifier

SMALL_BODY = 4096  # answered sooner than a thread could take it over


class Question(pydantic.BaseModel, extra="forbid"):
    rows: list[dict[str, Any]] = pydantic.Field(fail_fast=True)


def create_app(classifier: Classifier, token: str | None = None) -> FastAPI:
    """With a token, callers must show it. Without one, they must address this machine by a loopback name."""
    app = FastAPI(openapi_url=None)
    description = describe(classifier, secured=bool(token))

    def answer(body: bytes) -> bytes:
        try:
            predictions = classifier.predict_rows(_rows(body))
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        return msgspec.json.encode({"predictions": predictions})

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        _admit(request, token)
        body = await _body(request)
        content = answer(body) if len(body) <= SMALL_BODY else await run_in_threadpool(answer, body)
        return Response(content, media_type="application/json")

    @app.get("/openapi.json")
    async def openapi(request: Request) -> dict[str, Any]:
        _admit(request, token)
        return description

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _admit(request: Request, token: str | None) -> None:
    if token:
        scheme, _, shown = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(shown.encode("latin-1"), token.encode()):
            message = "Send the header 'Authorization: Bearer TOKEN', with the server's CLASSWRIGHT_TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    elif not is_loopback(request.url.hostname or ""):
        # A web page whose name was pointed at 127.0.0.1 could otherwise query the model from a browser.
        message = "The Host header must be localhost or a loopback address, unless CLASSWRIGHT_TOKEN is set."
        raise HTTPException(403, message)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body may hold at most {MAX_BYTES:,} bytes. Send fewer rows at once.")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return bytes(body)


def _rows(body: bytes) -> list[dict[str, Any]]:
    try:
        rows = Question.model_validate_json(body).rows
    except pydantic.ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors()[:3]
        )
        raise InputError(f'{faults}. Send {{"rows": [{{"column": value, ...}}, ...]}}.') from None
    if len(rows) > MAX_ROWS:
        raise HTTPException(413, f"rows: at most {MAX_ROWS:,} in one request; got {len(rows):,}.")
    return rows
