"""`securevoice hub` and softphones, as processes on loopback. Each party hums its own pitch."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import time

import pytest
from phones import hears, hears_silence, level_db, status_when, tone
from processes import ROOT, TOOL, free_port
from prometheus_client.parser import text_string_to_metric_families
from sounds import read, seconds_of_tone, write_tone

LOCAL = ["--address", "127.0.0.1"]
KEY = ["--key-file", "call.key"]
PITCHES = {"Ann": 310, "Bob": 530, "Cy": 870}
ODD_NAME = 'Cy "x" \\ %s\x1b[2J'


class Party:
    def __init__(self, start, folder, securevoice):
        self.start, self.folder, self.securevoice = start, folder, securevoice
        self.port = free_port()

    def open(self, *words, **options):
        self.hub = self.start(
            TOOL,
            "hub",
            *LOCAL,
            "--port",
            self.port,
            "--json",
            "--control",
            "ctl",
            *words,
            **options,
        )
        self.hub.wait_for('"state": "waiting"')
        return self.hub

    def call(self, *words, tool=TOOL, peer=None, **options):
        peer = peer or f"127.0.0.1:{self.port}"
        return self.start(tool, "call", *LOCAL, "--peer", peer, "--json", *words, **options)

    def hum(self, name, *words, **options):
        """What it hears goes to NAME.raw."""
        source = f"audiotestsrc is-live=true samplesperbuffer=441 volume=0.1 freq={PITCHES[name]}"
        sink = (
            "audioconvert ! audio/x-raw,format=S16LE,rate=48000,channels=1 ! "
            f"filesink buffer-mode=unbuffered location={name}.raw"
        )
        return self.call("--source", source, "--sink", sink, "--no-echo-cancel", *words, **options)

    def await_hearing(self, ear, mouths):
        """Until the last half second has those pitches, and no other."""
        path, levels = self.folder / f"{ear}.raw", {}
        for _ in range(300):
            sound = path.read_bytes()[-48000:] if path.exists() else b""
            if len(sound) == 48000:
                samples = memoryview(sound).cast("h")
                levels = {name: level_db(samples, hertz) for name, hertz in PITCHES.items()}
                if all(abs(db + 20) < 3 if n in mouths else db < -50 for n, db in levels.items()):
                    return
            time.sleep(0.1)
        raise AssertionError(f"{ear} hears {levels}")

    def await_callers(self, count, since=0):
        return status_when(self.hub, lambda status: len(status["callers"]) == count, since)

    def enrol(self, name, list_name="crew", title=None):
        self.securevoice("keygen", "--identity", f"{name}.id")
        key = self.securevoice("pubkey", f"{name}.id").stdout.strip()
        with open(self.folder / list_name, "a") as file:
            file.write(f"{key} {title or name}\n")
        return ["--identity-file", f"{name}.id", "--authorized-file", "hub.pub"]

    def open_by_identity(self, *words):
        self.enrol("hub", "hub.pub")
        return self.open("--identity-file", "hub.id", "--authorized-file", "crew", *words)

    def control(self, *words):
        return self.securevoice("ctl", "ctl", *words)


@pytest.fixture
def party(start, tmp_path, securevoice, key_file):
    return Party(start, tmp_path, securevoice)


def test_a_crew_is_run_from_the_control_socket(party):
    ann, bob = party.enrol("Ann"), party.enrol("Bob")
    cy = party.enrol("Cy", "guests", ODD_NAME)
    party.open_by_identity("--listen-only-file", "guests", "--metrics-file", "hub.prom")
    phones = [party.hum("Ann", *ann), party.hum("Bob", *bob), party.hum("Cy", *cy)]
    party.await_hearing("Cy", ["Ann", "Bob"])
    party.await_hearing("Ann", ["Bob"])

    callers = {c["peer_name"][:2]: c for c in json.loads(party.control("status").stdout)["callers"]}
    assert [callers[name]["listen_only"] for name in ("An", "Bo", "Cy")] == [False, False, True]
    assert callers["Cy"]["peer_name"].startswith('Cy "x" \\ %s')
    assert "\x1b" not in party.hub.output
    assert callers["An"]["level_db"] == pytest.approx(-23, abs=2) and callers["An"]["talking"]
    assert callers["An"]["delay_ms"] > 0 and callers["An"]["peer"].startswith("127.0.0.1:")

    assert party.control("gain", "Bob", "off").returncode == 0
    party.await_hearing("Cy", ["Ann"])
    phones[1].kill()
    party.hum("Bob", *bob)
    party.await_hearing("Bob", ["Ann"])
    party.await_hearing("Ann", [])
    assert party.control("gain", "Bob", "-0.5").returncode == 0
    party.await_hearing("Ann", ["Bob"])
    for words in ("gain", "Bob", "loud"), ("gain", "Bob", "21"), ("kick", "Nobody"):
        assert party.control(*words).returncode == 1

    families = text_string_to_metric_families((party.folder / "hub.prom").read_text())
    samples = {family.name: family.samples for family in families}
    assert samples["securevoice_callers"][0].value == 3
    assert {s.labels["peer_name"] for s in samples["securevoice_caller_loss_ratio"]} >= {"Ann"}

    assert party.control("kick", "Ann").returncode == 0
    phones[0].wait_for("sent this end away")
    party.await_hearing("Cy", ["Bob"])
    (party.folder / "guests").write_text("")
    phones[2].wait_for("no longer authorized")
    party.await_hearing("Cy", [])
    assert [c["peer_name"] for c in party.await_callers(1, time.time())["callers"]] == ["Bob"]


def test_a_caller_moved_to_the_other_list_keeps_its_call(party):
    ann, bob = party.enrol("Ann"), party.enrol("Bob")
    (party.folder / "guests").touch()
    party.open_by_identity("--listen-only-file", "guests")
    party.hum("Ann", *ann)
    moved = party.hum("Bob", *bob)
    party.await_hearing("Ann", ["Bob"])
    first, second = (party.folder / "crew").read_text().splitlines(keepends=True)
    (party.folder / "guests").write_text(second)
    (party.folder / "crew").write_text(first)
    party.await_hearing("Ann", [])
    party.await_hearing("Bob", ["Ann"])
    assert len(moved.find_all("Link secured with")) == 1


def test_released_softphones_join_under_a_passphrase(party, released):
    (party.folder / "words").touch(0o600)
    (party.folder / "words").write_text("a long enough passphrase\n")
    keys = ["--passphrase-file", "words"]
    party.open(*keys)
    party.hum("Ann", *keys, tool=released.tool, env=released.env)
    party.hum("Bob", *keys, "--codec", "pcma", tool=released.tool, env=released.env)
    party.hum("Cy", *keys)
    for ear in PITCHES:
        party.await_hearing(ear, PITCHES.keys() - {ear})


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_callers_come_back_to_a_restarted_hub(party, how):
    hub = party.open(*KEY)
    talker = party.call(*KEY, *tone())
    listener = party.call(*KEY, *tone(), "--mute")
    status_when(listener, hears)
    hub.popen.send_signal(how)
    assert hub.wait(3) == (0 if how == signal.SIGTERM else -how)
    party.open(*KEY)
    party.await_callers(2)
    status_when(listener, hears, since=time.time() + 1)
    status_when(talker, hears_silence, since=time.time())


def test_the_hub_plays_a_file_whole_and_records_its_callers(party, tmp_path):
    write_tone(tmp_path / "news.wav", 1.5, 700)
    write_tone(tmp_path / "reply.wav", 3, 400)
    no_devices = {**os.environ, "PULSE_SERVER": "unix:/nowhere"}
    hub = party.open(
        *KEY, "--play", "news.wav", "--record", "all.wav", "--min-delay", 300, env=no_devices
    )
    hub.wait_for('"state": "waiting"', 3)
    caller = party.call(*KEY, "--play", "reply.wav", "--record", "heard.wav", "--min-delay", 300)
    assert caller.wait() == 0, caller.output
    party.await_callers(0, time.time())
    hub.interrupt()
    assert hub.wait() == 0 and "warning" not in hub.output, hub.output
    assert seconds_of_tone(tmp_path / "heard.wav", 700) == pytest.approx(1.5, abs=0.15)
    assert seconds_of_tone(tmp_path / "all.wav", 400) == pytest.approx(3, abs=0.15)
    assert level_db(read(tmp_path / "all.wav")[0], 700) < -50


def test_it_opens_no_device_unless_asked(party):
    hub = party.open(*KEY, env={**os.environ, "PULSE_SERVER": "unix:/nowhere"})
    hub.wait_for('"state": "waiting"', 2)
    assert not re.search("microphone|loudspeaker|warning", hub.output)


def test_a_stalled_output_stops_neither_the_calls_nor_the_watchdog(party):
    os.mkfifo(party.folder / "pipe")
    reader = os.open(party.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(party.folder / "notify"))
        systemd.settimeout(30)
        env = {**os.environ, "NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "1000000"}
        hub = party.open(*KEY, "--masquerade", "--sink", "filesink location=pipe", env=env)
        assert systemd.recv(4096) == b"READY=1"
        for name in "Ann", "Bob":
            party.hum(name, *KEY, "--masquerade")
        feedings = (systemd.recv(4096) == b"WATCHDOG=1" for _ in range(60))
        assert all(any(feedings) for _ in range(5))
        party.await_hearing("Ann", ["Bob"])
        hub.popen.terminate()
        hub.wait(4)
    os.close(reader)


def test_a_terminal_gets_a_table(party):
    screen, terminal = pty.openpty()
    words = [TOOL, "hub", *LOCAL, "--port", str(party.port), *KEY]
    hub = subprocess.Popen(words, cwd=party.folder, stdout=terminal, stderr=terminal)
    os.close(terminal)
    party.call(*KEY, *tone())
    shown, deadline = "", time.monotonic() + 30
    row = (
        r"1 caller, 1 talking\s+NAME +ADDRESS +LEVEL +LOSS +DELAY\s+127\S+ +#+ +\S+% +\d+ ms  TALKS"
    )
    try:
        while not re.search(row + r"\r\x1b\[K(\x1b\[A\x1b\[K){2}", shown):
            assert time.monotonic() < deadline, shown[-1000:]
            shown += os.read(screen, 4096).decode()
    finally:
        hub.kill()
        hub.wait()
        os.close(screen)


def test_two_hubs_make_one_line_without_echo(party, start):
    party.open(*KEY)
    port = free_port()
    settings = ["address=127.0.0.1", "key-file=call.key"]
    second = start(ROOT / "pipelines" / "second-hub.sh", port, f"127.0.0.1:{party.port}", *settings)
    party.hum("Ann", *KEY)
    party.hum("Bob", *KEY, peer=f"127.0.0.1:{port}")
    party.hum("Cy", *KEY, peer=f"127.0.0.1:{port}")
    for ear in PITCHES:
        party.await_hearing(ear, PITCHES.keys() - {ear})
    second.interrupt()
    assert second.wait() == 0, second.output


@pytest.mark.parametrize(
    "words, code, said",
    [
        (KEY, 2, "give --port"),
        (["--port", "PORT"], 1, "No way of keying"),
        (["--port", "PORT", *KEY, "--max-callers", "2001"], 2, "max-callers"),
        (["--port", "PORT", *KEY, "--listen-only-file", "guests"], 1, "Two ways of keying"),
        (["--port", "PORT", *KEY, "--record", "call.key"], 2, "would overwrite"),
        (["--port", "PORT", *KEY, "--play", "missing.wav"], 1, "missing.wav"),
        (["--port", "PORT", *KEY, "--min-delay", "900", "--max-delay", "80"], 1, "max-delay"),
    ],
)
def test_mistakes_are_named(party, words, code, said):
    result = party.securevoice("hub", *LOCAL, *(party.port if w == "PORT" else w for w in words))
    assert (result.returncode, said in result.stderr) == (code, True), result.stderr
    assert "--peer" not in result.stderr


def test_a_flood_from_one_caller_harms_only_itself(party, launch):
    party.open(*KEY)
    launch(
        f"boatchannel name=c address=127.0.0.1 peer=127.0.0.1:{party.port} key-file=call.key "
        "audiotestsrc is-live=true wave=silence ! audio/x-raw,rate=48000,channels=1 ! "
        "rtpL16pay mtu=28 ! boatenc ! c."
    )
    party.hum("Ann", *KEY)
    party.hum("Bob", *KEY)

    def losses(status):
        return sorted(caller["loss_percent"] or 0 for caller in status["callers"])

    party.await_callers(3)
    status_when(
        party.hub, lambda status: losses(status)[1] < 1 and losses(status)[2] > 50, time.time()
    )
    party.await_hearing("Ann", ["Bob"])


def test_rsa_callers_reach_a_hub_behind_a_relay(party, start, securevoice):
    for name in "hub", "Ann", "Bob":
        subprocess.run(["openssl", "genrsa", "-out", party.folder / f"{name}.pem"], check=True)
        with open(party.folder / ("hub.pub" if name == "hub" else "crew"), "a") as file:
            file.write(securevoice("pubkey", f"{name}.pem").stdout)
    start(TOOL, "relay", *LOCAL, "--port", party.port, *KEY)
    relay = ["--relay", f"127.0.0.1:{party.port}", "--relay-key-file", "call.key"]
    keys = ["--identity-file", "hub.pem", "--authorized-file", "crew"]
    start(TOOL, "hub", *LOCAL, *relay, "--listen-as", "line", *keys)
    for name in "Ann", "Bob":
        keys = ["--identity-file", f"{name}.pem", "--authorized-file", "hub.pub"]
        party.hum(name, *relay, *keys, peer="line")
    party.await_hearing("Ann", ["Bob"])
    party.await_hearing("Bob", ["Ann"])


def test_each_caller_has_its_own_repair_rate_and_address(hosts):
    router, hub_host = hosts.add_router("router"), hosts.add("hub")
    hub_address = hosts.uplink(hub_host, "eth0", router, 1)
    hub = hosts.tool(hub_host, "hub", "--port", 5004, *KEY, "--json")
    phones, homes = {}, {}
    for net, name in enumerate(["clean", "lossy", "thin"], 2):
        homes[name] = hosts.add(name)
        hosts.uplink(homes[name], "eth0", router, net)
    hosts.block(
        router, 'iifname . oifname { "net1" . "net3", "net3" . "net1" } numgen random mod 8 0'
    )
    hosts.run(router, "tc qdisc add dev net4 root tbf rate 40kbit burst 1600 limit 4000")
    for name, home in homes.items():
        words = ["call", f"{hub_address}:5004", *KEY, "--json", "--min-delay", 100, *tone()]
        phones[name] = hosts.tool(home, *words, *(["--mute"] if name == "thin" else []))

    def caller(status, address):
        return next((c for c in status["callers"] if c["peer"].startswith(address + ":")), {})

    def is_whole(status):
        return status["received"] > 200 and hears(status) and status["loss_percent"] < 2

    status_when(phones["lossy"], lambda status: is_whole(status) and status["lost"] < 10)
    status_when(phones["thin"], lambda status: is_whole(status) and status["rtt_ms"] < 200)
    status = status_when(hub, lambda s: caller(s, "198.18.3.2")["loss_percent"] < 3, time.time())
    assert caller(status, "198.18.4.2")["bitrate"] <= 20000
    status_when(hub, lambda s: caller(s, "198.18.2.2")["bitrate"] == 48000, time.time())

    hosts.run(
        homes["clean"],
        "ip address flush dev eth0",
        "ip address add 198.18.2.9/24 dev eth0",
        "ip route replace default via 198.18.2.1",
    )
    moved = status_when(hub, lambda status: caller(status, "198.18.2.9").get("talking"))
    assert len(moved["callers"]) == 3
    status_when(phones["clean"], is_whole, time.time() + 1)
