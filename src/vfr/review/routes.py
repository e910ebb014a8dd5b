"""The application's routes: the page, the calls, and the indexed files' pictures."""

import json
import mimetypes
import tempfile
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from vfr.archive.archive import Archive
from vfr.errors import NotFoundError, VfrError
from vfr.media import previews
from vfr.reports.results import write_results
from vfr.review.calls import as_json, calls, online

_LARGEST_BODY = 200 * 2**20  # bytes: a camera's raw photo fits
# Not left to `mimetypes`, which on Windows reads a registry that can call a script plain text.
_PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}

Handler = Callable[[Request, bytes], Response]


def application(archive: Archive) -> Starlette:
    known = calls(archive)
    shared = (files("vfr.reports") / name for name in ("shared.js", "shared.css"))
    page = {file.name: file for file in (*(files("vfr.review") / "static").iterdir(), *shared)}

    def page_file(request: Request, _: bytes) -> Response:
        if (name := request.path_params.get("name", "index.html")) not in page:
            raise NotFoundError("no such page")
        return Response(page[name].read_bytes(), media_type=_PAGE_TYPES[Path(name).suffix])

    def call(request: Request, body: bytes) -> Response:
        if (name := request.path_params["name"]) not in known:
            raise NotFoundError("no such call")
        return _json(known[name](**json.loads(body)))

    def search_by_photo(request: Request, body: bytes) -> Response:
        with tempfile.TemporaryDirectory(prefix="vfr-") as folder:
            # Raw photos are known by their extension.
            suffix = request.query_params.get("extension", "")
            photo = Path(folder, f"photo.{suffix}" if suffix.isalnum() and len(suffix) < 9 else "photo")
            photo.write_bytes(body)
            return _json(_without_path(photo, "This photo", lambda: archive.search(face=photo)))

    def export(request: Request, body: bytes) -> Response:
        with tempfile.TemporaryDirectory(prefix="vfr-") as folder:
            target, ids = (
                Path(folder, f"appearances.{request.path_params['format']}"),
                json.loads(body)["ids"],
            )
            _without_path(target, target.name, lambda: write_results(archive.appearances(ids), target))
            return Response(target.read_bytes(), media_type="application/octet-stream")

    def original(request: Request, _: bytes) -> Response:
        path = online(archive, request.path_params["id"])
        previews.describe(path)  # An index from someone else could name any file.
        guess = mimetypes.guess_type(path)[0] or ""
        return FileResponse(
            path, media_type=guess if guess.startswith("video/") else "application/octet-stream"
        )

    def preview(request: Request, _: bytes) -> Response:
        path, stream = online(archive, request.path_params["id"]), request.path_params["stream"]
        if "piece" not in request.path_params:
            return Response(previews.photo_preview(path, stream), media_type="image/jpeg")
        start = request.path_params["piece"] * previews.PIECE
        return Response(previews.video_preview(path, start, stream), media_type="video/webm")

    routes = (
        ("GET", "/", page_file),
        ("GET", "/{name}", page_file),
        ("POST", "/calls/{name}", call),
        ("POST", "/search-by-photo", search_by_photo),
        ("POST", "/export/{format}", export),
        ("GET", "/files/{id:int}", original),
        ("GET", "/files/{id:int}/{stream:int}", preview),
        ("GET", "/files/{id:int}/{stream:int}/{piece:int}", preview),
    )
    endpoints = [Route(path, _endpoint(handler), methods=[method]) for method, path, handler in routes]
    return Starlette(routes=endpoints, max_body_size=_LARGEST_BODY)


def _endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    """Run a handler on a thread, with the request's body, and turn its errors into answers."""

    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(handler, request, await request.body())
        except VfrError as error:
            return _json({"error": str(error)}, 404 if isinstance(error, NotFoundError) else 400)
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            return _json({"error": f"a request that cannot be understood ({error!s:.200})"}, 400)

    return endpoint


def _json(result: object, status: int = 200) -> Response:
    # In ASCII, since a path need not be valid Unicode.
    return Response(json.dumps(as_json(result)), status, media_type="application/json")


def _without_path(path: Path, name: str, job: Callable[[], object]) -> object:
    """Run a job whose errors would name a temporary file, which means nothing to the user."""
    try:
        return job()
    except VfrError as error:
        raise type(error)(str(error).replace(str(path), name)) from None
