"""A call that runs unattended: its status, control socket, metrics, settings and watchdog."""

import json
import os
import select
import signal
import socket
import subprocess
import time

import pytest
from calls import Relay
from phones import CALL, dial, hears, hears_silence, listen, status_when, statuses, tone
from processes import PATIENCE_S, TOOL, free_port
from prometheus_client.parser import text_string_to_metric_families

BUNDLE = 0x19


@pytest.fixture
def port(key_file):
    return free_port()


def test_what_is_not_known_is_not_shown_as_zero(start, port):
    first = statuses(listen(start, port, *tone()))[0]
    unknown = ("rtt_ms", "loss_percent", "delay_ms", "jitter_ms", "mos", "peer_loss_percent")
    assert [first[field] for field in unknown] == [None] * len(unknown)
    plain = start(TOOL, *CALL, "--port", free_port(), *tone())
    assert plain.wait_for("(?m)^waiting.*\n")[0] == "waiting\n"


def test_status_follows_loss_and_dead_air_at_both_ends(start, port):
    path = {"keeps": 1.0, "count": 0}

    def lose_media(datagram, forward):
        if not forward or (datagram[0] < 0x40 and datagram[0] != BUNDLE):
            return datagram
        path["count"] += 1
        return datagram if path["count"] * 0.618 % 1 < path["keeps"] else None

    def now_keeps(share):
        path["keeps"] = share
        return time.time() + 2

    listener = listen(start, port, *tone())
    with Relay(port, lose_media) as relay:
        caller = dial(start, relay.port, *tone())
        good = status_when(listener, lambda status: hears(status) and status["mos"] > 4)
        assert -15 < good["level_in_db"] < -12 and good["microphone"] == "ok"
        status_when(caller, lambda status: status["peer_loss_percent"] == 0)
        since = now_keeps(0.8)
        status_when(listener, lambda s: s["path_loss_percent"] > 10 > s["loss_percent"], since)
        status_when(
            caller, lambda s: s["peer_path_loss_percent"] > 10 > s["peer_loss_percent"], since
        )
        since = now_keeps(0)
        dead = status_when(listener, bool, since)
        assert dead["loss_percent"] > 90 and dead["mos"] < 1.5 and not hears(dead)
        status_when(caller, lambda status: status["peer_loss_percent"] == 100)
        since = now_keeps(1)
        status_when(listener, lambda status: status["mos"] > 4, since)


@pytest.mark.parametrize(
    "source, state, words",
    [
        ("audiotestsrc is-live=true wave=silence", "silent", "delivers only silence"),
        ("audiotestsrc is-live=true ! valve drop=true", "stalled", "delivers nothing"),
    ],
)
def test_a_microphone_that_delivers_nothing_is_shown(start, port, source, state, words):
    end = listen(start, port, "--source", source, *tone()[2:])
    status_when(end, lambda status: status["microphone"] == state)
    end.wait_for(words)


def test_ctl_mutes_watches_and_hangs_up(start, securevoice, port, tmp_path):
    desk = listen(start, port, *tone(), "--control", "desk.sock", "--persistent")
    assert (tmp_path / "desk.sock").stat().st_mode & 0o077 == 0
    watcher = start(TOOL, "ctl", "desk.sock", "watch")
    assert "no call to hang up" in securevoice("ctl", "desk.sock", "hang-up").stderr
    door = dial(start, port, *tone())
    status_when(door, hears)
    assert securevoice("ctl", "desk.sock", "mute").returncode == 0
    muted = status_when(door, lambda status: status["peer_muted"] and hears_silence(status))
    status_when(watcher, lambda status: status["muted"])
    securevoice("ctl", "desk.sock", "unmute")
    status_when(door, lambda status: hears(status) and not status["peer_muted"], muted["time"])
    assert json.loads(securevoice("ctl", "desk.sock", "status").stdout)["state"] == "secured"
    assert securevoice("ctl", "desk.sock", "hang-up").returncode == 0
    assert door.wait() == 0
    status_when(dial(start, port, *tone()), hears)
    desk.interrupt()
    assert (desk.wait(), watcher.wait()) == (0, 0) and not (tmp_path / "desk.sock").exists()


def test_bad_commands_and_stalled_clients_leave_the_call_alone(start, securevoice, port, tmp_path):
    desk = listen(start, port, *tone(), "--control", "desk.sock")
    door = dial(start, port, *tone())

    def connect():
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(PATIENCE_S)
        client.connect(str(tmp_path / "desk.sock"))
        return client

    with connect() as stalled, connect() as halting, connect() as bad, bad.makefile() as answers:
        stalled.sendall(b'{"command": "watch"}\n' + b'{"command": "status"}\n' * 1000)
        halting.sendall(b'{"command": "mu')
        lines = [b"mute", b"\xff\0", b"[]", b'{"command": 1}', b'{"command": "kick"}', b"[" * 4000]
        lines += [b'{"command": "mute", "version": 2}', b'{"command": "mute", "arguments": [1]}']
        for line in lines:
            bad.sendall(line + b"\n")
            assert json.loads(answers.readline())["error"]
        assert "This end takes: status, watch, mute" in securevoice("ctl", "desk.sock", "x").stderr
        status_when(door, hears, since=time.time() + 0.5)
    assert not any(status["muted"] for status in statuses(desk))


def test_metrics_are_read_by_prometheuss_parser(start, port, tmp_path):
    desk = listen(start, port, *tone(), "--metrics-file", "desk.prom")
    dial(start, port, *tone())
    heard = status_when(desk, lambda status: hears(status) and status["rtt_ms"])
    status_when(desk, bool, since=heard["time"] + 0.5)
    families = text_string_to_metric_families((tmp_path / "desk.prom").read_text())
    samples = {s.name.removeprefix("securevoice_"): s for f in families for s in f.samples}
    assert samples["state"].labels == {"service": "desk", "state": "secured"}
    assert samples["packets_received_total"].value >= heard["received"] > 0
    assert 0 < samples["round_trip_seconds"].value < 1
    assert -15 < samples["output_level_dbfs"].value < -12


def test_settings_come_from_a_file_and_the_command_line_wins(start, port, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "call.key").rename(tmp_path / "etc" / "door#1.key")
    lines = ["\ufeff# The door", "[call]", "address = 127.0.0.1", "port=1", "key-file=door#1.key"]
    lines += ["", "json=true # on", "echo-cancel=false", f'source="{tone()[1]}" #', "sink=fakesink"]
    (tmp_path / "etc" / "door.conf").write_text("\r\n".join(lines))
    door = start(TOOL, "call", "--config", "etc/door.conf", "--port", port)
    door.wait_for("waiting")
    status_when(dial(start, port, *tone(), "--key-file", "etc/door#1.key"), hears)


@pytest.mark.parametrize(
    "text, message",
    [
        ("keyfile=k", "no setting 'keyfile'. Did you mean key-file?"),
        ("port=1\nport=2", "sets port twice"),
        ("[hub]\nport=1", "the heading [hub], where [call] belongs"),
        ("json=perhaps", "true or false"),
        ("port 5004", "line 1 is not NAME=VALUE"),
    ],
)
def test_a_mistake_in_the_settings_is_named(securevoice, tmp_path, text, message):
    (tmp_path / "a.conf").write_text(text)
    result = securevoice("call", "--config", "a.conf")
    assert result.returncode == 2 and message in result.stderr, result.stderr


def test_the_watchdog_is_fed_only_while_sound_is_served(start, port, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE_S)
        env = {**os.environ, "NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "300000"}
        end = listen(start, port, "--sink", "filesink location=pipe", *tone()[:2], env=env)

        def wait_until(fed):
            """Returns once two statuses in a row have a feeding between them, or have none."""
            seen = []
            for _ in range(PATIENCE_S * 10):
                seen.append(systemd.recv(4096).split(b"=")[0])
                if seen[-2:] == [b"WATCHDOG" if fed else b"STATUS", b"STATUS"]:
                    return seen
                if fed and select.select([reader], [], [], 0)[0]:
                    os.read(reader, 1 << 20)
            raise AssertionError(seen)

        assert systemd.recv(4096) == b"READY=1"
        wait_until(fed=True)
        wait_until(fed=False)
        wait_until(fed=True)
        wait_until(fed=False)
        began = time.monotonic()
        end.popen.send_signal(signal.SIGTERM)
        assert end.wait() == 1 and time.monotonic() - began < 3
    os.close(reader)


def test_a_reader_of_the_status_that_stalls_holds_nothing_up(start, port, tmp_path):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    while select.select([], [writer], [], 0)[1]:
        os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    words = [TOOL, *CALL, "--port", str(port), "--json", *tone()]
    desk = subprocess.Popen(words, cwd=tmp_path, stdout=writer, stderr=writer)
    try:
        door = dial(start, port, *tone())
        status_when(door, hears)
        desk.terminate()
        desk.wait(3)
        assert door.wait() == 0
    finally:
        desk.kill()
        os.close(reader)
        os.close(writer)


def test_help_is_short_and_a_mistyped_option_gets_the_nearest(securevoice):
    short, whole = (securevoice("call", word).stdout for word in ("--help", "--help-all"))
    common = short.split("Application Options:")[1].split("Example:")[0]
    assert 10 <= common.count("\n  --") <= 14 and "securevoice call studio:5004" in short
    assert "--metrics-file" not in short and "--metrics-file" in whole
    assert "Did you mean --key-file?" in securevoice("call", "--keyfile", "k").stderr
    assert "write --input hw:1,0" in securevoice("call", "--port=1", "--source=hw:1,0").stderr
    assert "write $HOME" in securevoice("call", "--port=1", "--key-file=~/k", *tone()).stderr
