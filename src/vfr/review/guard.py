"""`Guard`: lets only this run's own page reach the application."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:;"
        " media-src 'self' blob:; connect-src 'self'; base-uri 'none';"
        " form-action 'none'; frame-ancestors 'none'"
    ),
    # Faces must not stay in the browser's cache, out of reach of an erasure.
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    # "no-referrer" would also blank the Origin of the page's own requests.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Secrets:
    """What a request's path must begin with. A cookie would not do: it goes to every port of this machine."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        # Other users can read a browser's command line, so that gets one which works only once.
        self.ticket: str | None = secrets.token_urlsafe(24)


class Guard:
    """Checks each request's Host, Origin and token, and adds the security headers to each response."""

    def __init__(self, application: ASGIApp, port: int, secrets: Secrets) -> None:
        self._application, self._secrets = application, secrets
        # A browser leaves out the default port.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        scope["root_path"] = f"/{self._secrets.token}"
        await self._answerer(scope)(scope, receive, with_headers)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers, given = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0]
        # Another site can point its own name at this machine, and can send requests from its pages.
        if (host := headers.get("host")) not in self._hosts or headers.get("origin") not in (
            None,
            f"http://{host}",
        ):
            return PlainTextResponse("This request came from another site.", 403)
        if _same(given, self._secrets.token):
            return self._application
        if self._secrets.ticket and _same(given, self._secrets.ticket):
            self._secrets.ticket = None
            return RedirectResponse(f"/{self._secrets.token}/")
        return PlainTextResponse("Open the address that `vfr review` printed. It is new for each run.", 403)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
