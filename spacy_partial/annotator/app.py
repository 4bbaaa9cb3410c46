"""The ASGI app: the page's files, and the API, for this machine's browser or a team's links."""

import json
import re
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import InputError
from .api import ACTIONS, Api
from .recording import Conflict
from .requests import ME
from .team import Team

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LARGEST_REQUEST = 5_000_000  # bytes
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, for an SSH tunnel
_NO_LINK = "This link is not valid. Ask whoever started the page for your own."
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


def make_app(api: Api, lifespan: Callable[[Starlette], Any] | None = None) -> Starlette:
    files = {
        file.name: (file.read_bytes(), _TYPES[file.suffix])
        for file in (Path(__file__).parent / "static").iterdir()
        if file.suffix in _TYPES
    }

    async def page(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            return Response(status_code=204 if name == "favicon.ico" else 404)
        return Response(files[name][0], media_type=files[name][1])

    # The API is called from the event loop, so one request ends before the next begins.
    async def act(request: Request) -> Response:
        action = request.path_params["action"]
        if action not in ACTIONS:
            return Response(status_code=404)
        try:
            record = await _json(request)
            if record.get("folder", api.id) != api.id:  # a tab left open, and the port reused
                return JSONResponse({"error": "This port now serves another folder. Reload."}, 503)
            reply = getattr(api, action)({**record, ME: request.scope.get(ME)})
        except Conflict as conflict:
            return JSONResponse({"error": str(conflict), "earlier": conflict.earlier}, 409)
        except (InputError, OverflowError) as error:
            return JSONResponse({"error": str(error)}, 400)
        except sqlite3.Error as error:
            return JSONResponse({"error": f"The database says: {error}. Check the disk."}, 503)
        return JSONResponse(reply)

    routes = [
        Route("/", page),
        Route("/{name}", page),
        Route("/api/{action}", act, methods=["POST"]),
    ]
    guard = Middleware(_by_link, api.people) if api.people.names else Middleware(_local_only)
    return Starlette(
        routes=routes, middleware=[Middleware(_with_headers), guard], lifespan=lifespan
    )


async def _json(request: Request) -> dict[str, Any]:
    """No form on another site can send this content type."""
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise InputError("Send application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_REQUEST:
            raise InputError(f"The request has over {_LARGEST_REQUEST:,} bytes. Send less.")
    try:
        record = json.loads(body)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError("Send a JSON object.")
    return record


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await app(scope, receive, with_headers)

    return call


def _local_only(app: ASGIApp) -> ASGIApp:
    """Any site that the person visits can call loopback, under its own host or origin."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        is_local = _LOOPBACK.fullmatch(host) and headers.get("origin") in (None, f"http://{host}")
        refusal = PlainTextResponse("Open this page at 127.0.0.1 or localhost.", 403)
        await (app if is_local else refusal)(scope, receive, send)

    return call


def _by_link(app: ASGIApp, team: Team) -> ASGIApp:
    """A path begins with a person's link. Each request looks it up, so revoking works at once."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        link, slash, rest = scope["path"].removeprefix("/").partition("/")
        name, chosen = team.owner(link), app
        if not name and scope["method"] == "POST":
            chosen = JSONResponse({"error": _NO_LINK}, 403)
        elif not name:
            chosen = PlainTextResponse(_NO_LINK, 403)
        elif not slash:
            chosen = RedirectResponse(f"{link}/")
        await chosen({**scope, "path": f"/{rest}", ME: name}, receive, send)

    return call
