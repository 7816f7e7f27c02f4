"""securevoice probe, between real processes."""

import heapq
import json
import random
import select
import socket
import statistics
import threading
import time

import pytest
from calls import Relay
from phones import dial, hears, listen, status_when, statuses, tone
from processes import TOOL, free_port

SIZE = 777  # no control message is as long as a probe of this size


def is_probe(datagram):
    return len(datagram) > SIZE


class SlowRelay(Relay):
    """Holds every datagram for `delay` s each way. `held` has the time that each probe spent."""

    def __init__(self, target_port, delay, edit):
        self.delay, self.held = delay, {True: [], False: []}
        super().__init__(target_port, edit)

    def _run(self):
        caller, waiting = None, []
        while True:
            patience = max(waiting[0][0] + self.delay - time.monotonic(), 0) if waiting else None
            if select.select([self.socket], [], [], patience)[0]:
                datagram, source = self.socket.recvfrom(65536)
                if not datagram:
                    return
                forward = source != self.target
                caller = source if forward else caller
                if self.edit(datagram, forward):
                    heapq.heappush(waiting, (time.monotonic(), forward, datagram))
                continue
            came, forward, datagram = heapq.heappop(waiting)
            if is_probe(datagram):
                self.held[forward].append(time.monotonic() - came)
            self.socket.sendto(datagram, self.target if forward else caller)


@pytest.fixture
def echo(start, key_file):
    """Starts an echoing end, and gives its process and its port."""

    def start_echo(*options):
        port = free_port()
        keys = ["--address", "127.0.0.1", "--key-file", key_file]
        process = start(TOOL, "probe", "--port", port, *keys, *options)
        process.wait_for("waiting for a caller")
        return process, port

    return start_echo


def probe_words(port, *options):
    where = ["--address", "127.0.0.1", "--peer", f"127.0.0.1:{port}"]
    return ["probe", *where, "--key-file", "call.key", "--timeout", 30, *options]


@pytest.fixture
def measure(securevoice):
    def figures(port, count, *options):
        done = securevoice(*probe_words(port, "--json", "--count", count, *options))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return figures


def test_reports_the_delay_and_loss_of_a_relay(echo, measure):
    """40 ms and 2.5% each way. The truth is what the relay did, however late it woke."""
    dice = {True: random.Random(1), False: random.Random(2)}

    def drop_some(datagram, forward):
        return None if is_probe(datagram) and dice[forward].random() < 0.025 else datagram

    with SlowRelay(echo()[1], 0.040, drop_some) as relay:
        figures = measure(relay.port, 600, "--size", SIZE, "--interval", 5)
    out, back = relay.held[True], relay.held[False]
    print(figures)
    assert (figures["sent"], figures["arrived"], figures["returned"]) == (600, len(out), len(back))
    assert figures["loss_percent"] == pytest.approx(5, abs=1.8)  # two standard errors
    assert figures["out_loss_percent"] == pytest.approx(100 - len(out) / 6, abs=0.001)
    assert figures["back_loss_percent"] == pytest.approx(
        100 - 100 * len(back) / len(out), abs=0.001
    )
    assert 80 <= figures["min_rtt_ms"] <= figures["rtt_ms"] <= figures["p95_rtt_ms"]
    # Neither halved nor doubled, by the relay's own clock.
    assert figures["min_rtt_ms"] < 1.5 * 1000 * (statistics.median(out) + statistics.median(back))
    assert "resends what is lost" in figures["advice"] or "queue" in figures["advice"]
    assert 1 <= figures["mos"] < 4.3


@pytest.mark.parametrize("way", ["out", "back"])
def test_knows_the_direction_in_which_the_last_packets_were_lost(echo, measure, way):
    passed = []

    def drop_tail(datagram, forward):
        if not is_probe(datagram) or forward != (way == "out"):
            return datagram
        passed.append(datagram)
        return datagram if len(passed) <= 15 else None

    with Relay(echo()[1], drop_tail) as relay:
        figures = measure(relay.port, 20, "--size", SIZE, "--interval", 2)
    losses = {name: figures[f"{name}_loss_percent"] for name in ("out", "back")}
    assert losses == {"out": 0, "back": 0, way: 25}
    assert figures["loss_percent"] == 25 and "--interfaces" in figures["advice"]


def test_an_outage_is_a_gap_in_both_directions(echo, measure):
    counts = {True: 0, False: 0}

    def cut(datagram, forward):
        counts[forward] += is_probe(datagram)
        lost = 10 < counts[True] <= 30 if forward else counts[False] == 10
        time.sleep(0.5 if forward and is_probe(datagram) and counts[True] == 30 else 0)
        return None if lost and is_probe(datagram) else datagram

    with Relay(echo()[1], cut) as relay:
        figures = measure(relay.port, 40, "--size", SIZE)
    assert figures["out_max_delta_ms"] >= 300 and figures["back_max_delta_ms"] >= 300


def test_a_restarted_echo_leaves_the_directions_unknown(echo, start):
    first, port = echo()
    echoes = threading.Semaphore(0)

    def notice(datagram, forward):
        if is_probe(datagram) and not forward:
            echoes.release()
        return datagram

    with Relay(port, notice) as relay:
        process = start(TOOL, *probe_words(relay.port, "--count", 5000, "--size", SIZE, "--json"))
        assert all(echoes.acquire(timeout=30) for _ in range(20))
        first.kill()
        start(*first.popen.args).wait_for("secured")
        while echoes.acquire(blocking=False):
            pass
        assert all(echoes.acquire(timeout=30) for _ in range(20))
        process.interrupt()
        assert process.wait() == 0
    figures = json.loads(process.wait_for("{.*}")[0])
    assert "restarted" in process.output and figures["loss_percent"] > 0
    assert figures["arrived"] is figures["out_loss_percent"] is figures["back_loss_percent"] is None


def test_a_stall_shows_as_a_gap_and_as_jitter(echo, measure):
    passed = []

    def stall_once(datagram, forward):
        if is_probe(datagram) and forward:
            passed.append(datagram)
            time.sleep(0.3 if len(passed) == 10 else 0)
        return datagram

    with Relay(echo()[1], stall_once) as relay:
        figures = measure(relay.port, 20, "--size", SIZE, "--interval", 40)
    assert figures["max_rtt_ms"] >= 300
    assert figures["out_max_delta_ms"] >= 150
    assert figures["out_max_jitter_ms"] >= max(5, figures["out_jitter_ms"])


@pytest.mark.parametrize(
    "cipher", ["boat", "tea mode=cbc", "secvoip", "e2voip", "barepc", "block cipher=des", "esp"]
)
def test_one_echo_serves_callers_in_turn(echo, measure, cipher):
    process, port = echo("--cipher", cipher)
    for size in (18, 2048):
        figures = measure(port, 10, "--cipher", cipher, "--size", size, "--interval", 2)
        assert (figures["arrived"], figures["returned"], figures["size"]) == (10, 10, size)
        assert figures["cipher"].startswith(cipher.split()[0])
    process.interrupt()
    assert process.wait() == 0


@pytest.mark.parametrize("command", ["call", "hub"])
def test_a_listener_answers_without_giving_up_its_line(start, key_file, measure, command):
    port = free_port()
    words = ["--address=127.0.0.1", "--key-file=call.key", "--port", port, "--json", *tone()]
    listener = start(TOOL, command, *words, *(["--max-callers=1"] if command == "hub" else []))
    assert measure(port, 10)["returned"] == 10
    assert "secured" not in listener.output
    caller = dial(start, port, *tone())
    status_when(caller, hears)
    for size in (18, 160, 2048, 160, 160):
        assert measure(port, 10, "--size", size, "--interval", 2)["returned"] == 10
    status_when(caller, hears, time.time())
    assert len(caller.find_all("Link secured with")) == 1 and "Refused" not in listener.output


def test_a_listener_sends_a_probe_nothing_but_its_echoes(start, key_file, measure):
    port = free_port()
    listener = listen(start, port, *tone())
    with Relay(port) as relay:
        measure(relay.port, 20, "--size", SIZE)
    media = [len(datagram) for forward, datagram in relay.seen if not forward and datagram[0] > 63]
    assert sum(size > SIZE for size in media) == 20 and all(not 80 < size < SIZE for size in media)
    assert statuses(listener)[-1]["sent"] == 0


@pytest.mark.parametrize("keys", ["--key-file=other.key", "--spoken-code"])
def test_a_listener_answers_no_probe_without_a_key(start, securevoice, key_file, keys):
    securevoice("keygen", "other.key")
    port = free_port()
    listener = start(TOOL, "call", "--address=127.0.0.1", "--port", port, keys, *tone())
    listener.wait_for("waiting")
    own = keys if "spoken" in keys else "--key-file=call.key"
    done = securevoice("probe", "--address=127.0.0.1", f"127.0.0.1:{port}", own, "--timeout=1")
    assert done.returncode == 3 and "secured" not in done.stderr + listener.output


def test_a_probe_whose_key_is_revoked_is_sent_away(start, securevoice, tmp_path):
    for name in "ab":
        securevoice("keygen", "--identity", name)
        (tmp_path / f"{name}.pub").write_text(securevoice("pubkey", name).stdout)
    port = free_port()
    keys = ["--address=127.0.0.1", "--identity-file=a", "--authorized-file=b.pub"]
    start(TOOL, "call", "--port", port, *keys, *tone())
    keys = ["--address=127.0.0.1", "--identity-file=b", "--authorized-file=a.pub"]
    probe = start(TOOL, "probe", f"127.0.0.1:{port}", *keys, "--count=2000", "--timeout=30")
    probe.wait_for("Link secured")
    (tmp_path / "b.pub").write_text((tmp_path / "a.pub").read_text())
    probe.wait_for("no longer authorized")


def test_an_interrupted_run_reports_what_it_sent(echo, start):
    flowing = threading.Event()

    def notice(datagram, forward):
        if is_probe(datagram) and not forward:
            flowing.set()
        return datagram

    with Relay(echo()[1], notice) as relay:
        process = start(TOOL, *probe_words(relay.port, "--count", 5000, "--size", SIZE))
        assert flowing.wait(30)
        process.interrupt()
        assert process.wait() == 0
    assert 0 < int(process.wait_for(r"(\d+) packets of 777 bytes")[1]) < 5000
    assert "MOS" in process.output


def test_no_answer(securevoice, key_file):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = securevoice(*probe_words(deaf.getsockname()[1], "--timeout", 0.5, "--json"))
    assert (done.returncode, done.stdout) == (3, "")
    assert "no answer" in done.stderr


def test_a_path_that_drops_every_large_packet(echo, securevoice):
    with Relay(echo()[1], lambda datagram, _: None if is_probe(datagram) else datagram) as relay:
        done = securevoice(*probe_words(relay.port, "--count", 3, "--size", SIZE, "--json"))
    figures = json.loads(done.stdout)
    assert (done.returncode, figures["loss_percent"], figures["rtt_ms"]) == (3, 100, None)
    assert "--size" in done.stderr


@pytest.mark.parametrize(
    "option, value",
    [("--count", 0), ("--size", 17), ("--size", 2049), ("--interval", "nan"), ("--cipher", "rot")],
)
def test_a_bad_option_is_named(securevoice, option, value):
    done = securevoice("probe", "--port", free_port(), option, value)
    assert done.returncode == 2
    assert option in done.stderr


def test_a_missing_key_file_is_named(securevoice):
    done = securevoice("probe", "--address=127.0.0.1", "--port", free_port(), "--key-file=none.key")
    assert done.returncode == 1
    assert "none.key" in done.stderr
