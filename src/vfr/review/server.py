"""`Server`: listening on loopback, and opening the page."""

import socket
import threading
import webbrowser
from typing import Self

from vfr.archive.archive import Archive
from vfr.errors import UsageError
from vfr.media.files import reason

try:
    import uvicorn

    from vfr.review.guard import HOST, Guard, Secrets
    from vfr.review.routes import application
except ModuleNotFoundError as error:
    raise UsageError("the review application needs an extra: pip install 'vfr[review]'") from error

_LAST_REQUESTS = 2  # seconds that requests get to finish at the end. A playing video's never does.


class Server:
    """The application's address. It is taken at once, so that a port in use stops the run before a scan."""

    def __init__(self, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise UsageError(
                f"port {port}: {reason(error).partition(' (')[0]}; name another, or none"
            ) from None
        # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port, self._secrets = self._socket.getsockname()[1], Secrets()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    @property
    def url(self) -> str:
        return self._at(self._secrets.token)

    def run(self, archive: Archive, *, browser: bool) -> None:
        """Serve the archive until Ctrl-C or SIGTERM, which is then raised again."""
        if browser:
            # A browser that runs in a terminal would block until it is closed.
            address = self._at(self._secrets.ticket or "")
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            Guard(application(archive), self._port, self._secrets),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_LAST_REQUESTS,
        )
        uvicorn.Server(config).run([self._socket])

    def _at(self, secret: str) -> str:
        return f"http://{HOST}:{self._port}/{secret}/"
