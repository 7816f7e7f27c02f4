"""Janus's AudioBridge with one room, joined by plain RTP. It is controlled over a Unix socket."""

import json
import socket
import time
from pathlib import Path
from typing import Any

from processes import Process

ROOM = 1
FIRST_CALLER_PORT = 20000
LIBRARY = next(Path("/usr/lib").glob("*/janus"), Path("/usr/lib/janus"))


def configure(folder: Path) -> None:
    """Only the two modules that are needed are there to be loaded."""
    for kind, name in ("plugins", "audiobridge"), ("transports", "pfunix"):
        (folder / kind).mkdir(parents=True)
        (folder / kind / f"libjanus_{name}.so").symlink_to(LIBRARY / kind / f"libjanus_{name}.so")
    (folder / "janus.jcfg").write_text(f"""
        general: {{ configs_folder = "{folder}"; plugins_folder = "{folder}/plugins"
            transports_folder = "{folder}/transports"; loggers_folder = "{folder}/none"
            interface = "127.0.0.1"; session_timeout = 0; debug_level = 2 }}
        nat: {{ ice_enforce_list = "lo"; ignore_mdns = true }}""")
    (folder / "janus.transport.pfunix.jcfg").write_text(
        f'general: {{ enabled = true; json = "compact"; path = "{folder}/api" }}'
    )
    (folder / "janus.plugin.audiobridge.jcfg").write_text(f"""
        general: {{ local_ip = "127.0.0.1"; rtp_port_range = "30000-40000" }}
        room-{ROOM}: {{ sampling_rate = 48000; allow_rtp_participants = true }}""")


class Janus:
    def __init__(self, folder: Path, pinned: list[str]) -> None:
        configure(folder)
        self.process = Process([*pinned, "janus", "-F", folder, "-C", folder / "janus.jcfg"])
        self.api = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.api.settimeout(30)
        deadline = time.monotonic() + 30
        while self.api.connect_ex(str(folder / "api")) != 0:
            assert time.monotonic() < deadline, self.process.output
            time.sleep(0.1)
        self.session = self.ask(janus="create")["data"]["id"]

    def ask(self, **request: object) -> dict[str, Any]:
        transaction = str(time.monotonic_ns())
        self.api.send(json.dumps({**request, "transaction": transaction}).encode())
        while True:
            reply: dict[str, Any] = json.loads(self.api.recv(1 << 20))
            if reply.get("transaction") == transaction and reply["janus"] != "ack":
                return reply

    def join(self, caller: int) -> int:
        """The port to which that caller sends."""
        ids = {"session_id": self.session}
        attached = self.ask(janus="attach", plugin="janus.plugin.audiobridge", **ids)
        rtp = {
            "ip": "127.0.0.1",
            "port": FIRST_CALLER_PORT + caller,
            "payload_type": 96,
            "audiolevel_ext": 1,
        }
        body = {"request": "join", "room": ROOM, "rtp": rtp}
        joined = self.ask(janus="message", handle_id=attached["data"]["id"], body=body, **ids)
        return int(joined["plugindata"]["data"]["rtp"]["port"])
