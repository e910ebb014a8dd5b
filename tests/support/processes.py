"""Running vfr in a process of its own."""

import faulthandler
import json
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def start(*arguments, env=None, **settings):
    """Python with these arguments. In `env`, None removes a variable."""
    paths = os.pathsep.join([str(ROOT / "tests"), str(ROOT / "examples"), *sys.path[1:]])
    variables = os.environ | {"PYTHONPATH": paths} | (env or {})
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={name: str(value) for name, value in variables.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **settings,
    )


def finish(process, timeout=240):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def command(*arguments, **settings):
    """The real command line. No outcome may show a traceback."""
    done = finish(start("-m", "vfr", *arguments, **settings))
    assert "Traceback" not in done.stderr, done.stderr
    return done


def script(code, *arguments, timeout=240, **settings):
    """Run Python code that must succeed, and return what it printed."""
    done = finish(start("-c", code, *arguments, **settings), timeout)
    assert done.returncode == 0, f"status {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def capped(code, *arguments):
    """As `script`, within 3 GB of address space."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's cap on memory")
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))\n"
    return script(cap + code, *arguments, env={"OPENBLAS_NUM_THREADS": 1, "MALLOC_ARENA_MAX": 2})


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def refusal(done, status=1):
    """The one line of a command that failed."""
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    (line,) = done.stderr.splitlines()
    return line


def forked(job, seconds=120):
    """Start `job()` in a copy of this process, which is ended if it hangs. `status` waits for it."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    if child := os.fork():
        return child
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        faulthandler.register(signal.SIGALRM, sys.__stderr__, chain=True)
        job()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


def status(child):
    """The exit status, or minus the signal."""
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
