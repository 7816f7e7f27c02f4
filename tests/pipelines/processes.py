"""Real processes whose output a test can wait on."""

import contextlib
import os
import random
import re
import shlex
import signal
import socket
import subprocess
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SECUREVOICE_BUILD", ROOT / "build")).resolve()
TOOL = BUILD / "gst" / "tool" / "securevoice"
SHARED = ROOT.parent / "shared"
PATIENCE_S = 30
CLAIMS = []
MOST_CLAIMS = 64


def launch_words(line, *flags):
    return ["gst-launch-1.0", *flags, *shlex.split(line)]


def free_port():
    """A port of 127.0.0.1, with the one after it. ../free_port.h says why it stays free."""
    while True:
        port = random.SystemRandom().randrange(10000, 30000, 2)
        CLAIMS.append(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        if len(CLAIMS) > MOST_CLAIMS:
            CLAIMS.pop(0).close()
        with contextlib.suppress(OSError):
            CLAIMS[-1].bind(f"\0securevoice-test-{port}")
            for number in (port, port + 1):
                for kind in (socket.SOCK_DGRAM, socket.SOCK_STREAM):
                    with socket.socket(socket.AF_INET, kind) as probe:
                        probe.bind(("127.0.0.1", number))
            return port


class Process:
    def __init__(self, words, **options):
        self.output = ""
        self._ended = False
        self._changed = threading.Condition()
        self.popen = subprocess.Popen(
            [str(word) for word in words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **{"stdin": subprocess.DEVNULL, **options},
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while not self._ended:
            chunk = self.popen.stdout.read1()
            with self._changed:
                self.output += chunk.decode(errors="replace")
                self._ended = not chunk
                self._changed.notify_all()

    def wait_for(self, pattern, count=1, timeout=PATIENCE_S):
        """The `count`th match of `pattern` in the output."""

        def matches():
            return list(re.finditer(pattern, self.output))

        with self._changed:
            self._changed.wait_for(lambda: self._ended or len(matches()) >= count, timeout)
            assert len(matches()) >= count, f"no {pattern!r} in:\n{self.output[-4000:]}"
            return matches()[count - 1]

    def find_all(self, pattern):
        return re.findall(pattern, self.output)

    def wait(self, timeout=PATIENCE_S):
        """The exit code."""
        code = self.popen.wait(timeout)
        self._reader.join(timeout)
        return code

    def type(self, keys):
        """For a process that was started with `stdin=subprocess.PIPE`."""
        self.popen.stdin.write(keys.encode())
        self.popen.stdin.flush()

    def interrupt(self):
        self.popen.send_signal(signal.SIGINT)

    def kill(self):
        self.popen.kill()
        self.popen.wait()
