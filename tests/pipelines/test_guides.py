"""Runs each guide's `sh` blocks as printed, and looks for its `text` blocks in the output.

A command must succeed, and one that dials must be secured, unless a `text` block follows and says
what happens instead. A command that listens or dials is left running, until a later one takes its
port or its line. In `text`, numbers and addresses may differ, and `…` stands for anything.
"""

import re
import subprocess
import time
from dataclasses import dataclass

import pytest
from processes import BUILD, PATIENCE_S, ROOT, Process
from sound_server import SoundServer, sine_source
from sounds import write_tone

# test_install.py follows the page on installing.
PAGES = [
    ROOT / "README.md",
    *sorted(set(ROOT.glob("docs/guides/*.md")) - {ROOT / "docs/guides/install.md"}),
]
STAYS = (
    r"securevoice (call|hub|relay) (?!--help)|securevoice probe .*--port|gst-launch|embed\S* \w+="
)
ELSEWHERE = (
    r"(sudo )?(apt|journalctl|tests/run.sh|pipelines/demo.sh|systemctl (status|daemon-reload))"
)
STAND_INS = {
    "sudo": 'if [ "$1" = -u ]; then u=$2; shift 2; exec runuser -u "$u" -- "$@"; fi; exec "$@"',
    # The hosts share one folder, so a copy has only to find its files.
    "scp": 'while [ $# -gt 1 ]; do test -e "${1#*:}" || exit 1; shift; done',
}
ROOM = ["null-sink sink_name=speaker norewinds=1", *sine_source("microphone")]
NUMBER = r"\d+(?:[.:]\d+)*"


def commands_of(block):
    """A command may go on over several lines."""
    command = ""
    for line in block.splitlines(keepends=True):
        command += line
        check = subprocess.run(["bash", "-n"], input=command, text=True, capture_output=True)
        if not check.stderr and not line.endswith("\\\n"):
            if command.strip() and not command.lstrip().startswith("#"):
                yield command
            command = ""
    assert not command


def pattern_of(line):
    def literal(words):
        return r"\s+".join(map(re.escape, re.split(r"\s+", words)))

    return ".*".join(NUMBER.join(map(literal, re.split(NUMBER, part))) for part in line.split("…"))


@dataclass
class End:
    command: str
    process: Process

    def setting(self, name):
        found = re.search(rf"(?<![\w-])(?:--)?{name}(?:=| +=? *)([^\s=]+)", self.command)
        return found and found[1]

    @property
    def place(self):
        """What only one end can hold."""
        return self.setting("listen-as") or (None if self.dials else self.setting("port"))

    @property
    def dials(self):
        argument = re.search(r"securevoice call (\S+:\d+)", self.command)
        peer = argument[1] if argument else self.setting("peer")
        return peer and peer.split(",")[0].split(":")[-1]

    @property
    def is_hub(self):
        return bool(re.search(r"securevoice[ -]hub|securehub", self.command))


class Reader:
    def __init__(self, machine):
        self.machine, self.ends, self.prelude = machine, [], ""

    def running(self):
        return [end for end in self.ends if end.process.popen.poll() is None]

    def make_room(self, new):
        hubs = {end.place for end in self.running() if end.is_hub}
        for old in self.running():
            same_line = new.dials and new.dials == old.dials and new.dials not in hubs
            had_call = old.dials and "secured" in old.process.output
            if same_line or (new.place and new.place == (old.dials if had_call else old.place)):
                self.machine.stop(old.process)
                self.ends.remove(old)

    def leave_running(self, command, start):
        end = End(command, None)
        self.make_room(end)
        end.process = start()
        self.ends.append(end)
        end.process.wait_for(r"(?i)waiting|listening|relaying|secured|error|securevoice:")

    def check_links(self):
        places = {end.place for end in self.ends}
        for end in self.ends:
            if end.dials and end.dials in places:
                end.process.wait_for("(?i)secured")
            assert end.process.popen.poll() in (None, 0), f"{end.command}\n{end.process.output}"

    def type(self, command, may_fail):
        if unit := re.search(r"systemctl (?:enable --now|start|restart) (\S+@([\w-]+))", command):
            command += self.machine.run(f"cat /etc/securevoice/{unit[2]}.conf")
            self.leave_running(command, lambda: self.machine.start_unit(unit[1]))
        elif re.match(ELSEWHERE, command):
            pass
        elif re.match(r"(export|cd) ", command):
            self.prelude += command
        elif re.search(STAYS, command):
            self.leave_running(command, lambda: self.machine.start(self.prelude + command))
        elif may_fail:
            self.machine.start(self.prelude + command).wait(120)
        else:
            self.check_links()
            self.machine.run(self.prelude + command)

    def see(self, line):
        deadline = time.monotonic() + PATIENCE_S
        while not re.search(
            pattern_of(line), seen := "".join(p.output for p in self.machine.started)
        ):
            assert time.monotonic() < deadline, f"no {line!r} in:\n{seen[-6000:]}"
            time.sleep(0.05)

    def follow(self, page):
        blocks = re.findall(r"^```(sh|text)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
        assert blocks
        for (kind, block), (after, _) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
            if kind == "text":
                for line in filter(None, map(str.strip, block.splitlines())):
                    self.see(line)
                self.ends = self.running()
                continue
            commands = list(commands_of(block))
            for command in commands:
                self.type(command, may_fail=after == "text" and command is commands[-1])
            if after != "text":
                self.check_links()


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", folder]
    subprocess.run(install, check=True)
    return folder


@pytest.fixture
def reader(machine, staged):
    """On a machine with the project installed, sound devices, and the files that guides name."""
    machine.share(staged, "ro")
    machine.share(ROOT, "ro")
    machine.run(f"cp -r {staged}/. / && ln -s {ROOT}/pipelines . && mkdir -p /etc/securevoice")
    machine.run("systemd-sysusers securevoice.conf")
    plugins = next(staged.rglob("libgstsecurevoice.so")).parent
    machine.env["GST_PLUGIN_PATH"] = f"/{plugins.relative_to(staged)}"
    for name, script in STAND_INS.items():
        (machine.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        machine.run(f"install {name} /usr/local/bin && rm {name}")
    write_tone(machine.folder / "speech.wav", 2)
    with SoundServer(ROOM) as server:
        server.start()
        machine.share(server.home.name)
        machine.env["PULSE_SERVER"] = server.env["PULSE_SERVER"]
        yield Reader(machine)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide_works_as_printed(reader, page):
    reader.follow(page.read_text())


def test_a_guide_that_is_wrong_fails(reader):
    with pytest.raises(AssertionError, match="no such file"):
        reader.follow("```sh\nsecurevoice pubkey missing.id\n```\n")


def test_the_manual_stays_short():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    words = sum(len(page.read_text().split()) for page in pages if page.name != "elements.md")
    assert words < 33000
