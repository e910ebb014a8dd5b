import pytest

from support.archives import footage, recorded  # noqa: F401
from support.browser import browser, complaints, page  # noqa: F401
from support.processes import start


@pytest.fixture
def review(tmp_path):
    """Starts `vfr review people.vfr` in the test's folder, and gives its process and its address."""
    servers = []

    def run(*arguments, env=None):
        line = "-m", "vfr", "review", "people.vfr", *arguments, *(() if env else ["--no-browser"])
        servers.append(server := start(*line, cwd=tmp_path, env=env))
        url = server.stdout.readline().strip()
        assert url, server.stderr.read()
        return server, url

    yield run
    for server in servers:
        server.terminate()
        assert server.stderr.closed or "Traceback" not in server.communicate(timeout=60)[1]
