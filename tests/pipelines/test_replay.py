"""securevoice replay, on captures that the tests make and on sip-tester's."""

import array
import itertools
import json
import math
import random
import re
import struct
import time
import wave
from pathlib import Path
from xml.etree import ElementTree

import pytest
from calls import Relay
from processes import TOOL, free_port
from sounds import seconds_of_tone, write_tone

SIP_TESTER = Path("/usr/share/sip-tester")
ETHERNET, RAW_IP, COOKED, COOKED_2 = 1, 101, 113, 276
PCMU_TONE = bytes([0x90] * 20 + [0x10] * 20) * 4


def rtp(index, payload=PCMU_TONE, ssrc=7, payload_type=0, step=160):
    return struct.pack("!BBHII", 0x80, payload_type, index, index * step, ssrc) + payload


def udp_frame(payload, link=ETHERNET, vlans=0, ipv6=False, port=5004):
    udp = struct.pack("!HHHH", port, port, 8 + len(payload), 0) + payload
    if ipv6:
        options = bytes([17, 0]) + bytes(6)
        address = bytes(15) + b"\1"
        ip = struct.pack("!IHBB", 6 << 28, len(options + udp), 0, 64) + 2 * address + options + udp
    else:
        address = bytes([127, 0, 0, 1])
        ip = struct.pack("!BBHIBBH", 0x45, 0, 20 + len(udp), 0, 64, 17, 0) + 2 * address + udp
    kind = b"\x81\x00\x00\x05" * vlans + (b"\x86\xdd" if ipv6 else b"\x08\x00")
    headers = {
        ETHERNET: bytes(12) + kind,
        COOKED: bytes(14) + kind,
        COOKED_2: kind + bytes(18),
        RAW_IP: b"",
    }
    return headers[link] + ip


def pcap(frames, link=ETHERNET, snap=65535):
    data = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, link)
    for ms, frame in sorted(frames, key=lambda item: item[0]):
        seconds, micros = divmod(round(ms * 1000), 10**6)
        data += struct.pack("<IIII", 10**9 + seconds, micros, len(frame[:snap]), len(frame))
        data += frame[:snap]
    return data


def pcapng(frames, links=(ETHERNET,), order="<", nanoseconds=False):
    """The frames take the interfaces in turn."""

    def pack(layout, *values):
        return struct.pack(order + layout, *values)

    def block(kind, body):
        body += bytes(-len(body) % 4)
        return pack("II", kind, len(body) + 12) + body + pack("I", len(body) + 12)

    data = block(0x0A0D0D0A, pack("IHHq", 0x1A2B3C4D, 1, 0, -1))
    for link in links:
        data += block(1, pack("HHI", link, 0, 9000 + link) + nanoseconds * pack("HHB", 9, 1, 9))
    for i, (ms, frame) in enumerate(frames):
        ticks = divmod((10**12 + ms) * (10**6 if nanoseconds else 1000), 2**32)
        data += block(6, pack("IIIII", i % len(links), *ticks, len(frame), len(frame)) + frame)
    return data


def call(count=100, start_ms=0, ssrc=7, **framing):
    return [(start_ms + 20 * i, udp_frame(rtp(i, ssrc=ssrc), **framing)) for i in range(count)]


def inside(ethertype_and_header):
    return [(ms, bytes(12) + ethertype_and_header + ip) for ms, ip in call(link=RAW_IP)]


def on_two_kinds_of_interface():
    return [pair[i % 2] for i, pair in enumerate(zip(call(), call(link=COOKED_2), strict=True))]


def noise_call(size=160, **fields):
    noise = random.Random(3)
    return [(20 * i, udp_frame(rtp(i, noise.randbytes(size), **fields))) for i in range(100)]


@pytest.fixture
def replay(tmp_path, securevoice):
    def run(capture, *options):
        (tmp_path / "in.pcap").write_bytes(capture)
        return securevoice("replay", *options, "in.pcap", "out.wav")

    return run


@pytest.fixture
def heard(tmp_path):
    def read():
        with wave.open(str(tmp_path / "out.wav")) as file:
            samples = array.array("h", file.readframes(file.getnframes()))
            return file.getframerate(), file.getnchannels(), samples

    return read


def stats_of(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    "capture",
    [
        pytest.param(pcapng(call()), id="pcapng"),
        pytest.param(pcapng(call(), order=">", nanoseconds=True), id="big-endian"),
        pytest.param(pcapng(on_two_kinds_of_interface(), (ETHERNET, COOKED_2)), id="merged"),
        pytest.param(pcap(inside(bytes.fromhex("8864 1100 0001 00ca 0021"))), id="pppoe"),
        pytest.param(pcap(inside(bytes.fromhex("8847 00010040 00020140"))), id="mpls"),
        pytest.param(pcap(call(vlans=2)), id="vlan"),
        pytest.param(pcap(call(ipv6=True)), id="ipv6"),
        pytest.param(pcap(call(link=COOKED), COOKED), id="cooked"),
        pytest.param(pcap(call(link=COOKED_2), COOKED_2), id="cooked-2"),
        pytest.param(pcap(call(link=RAW_IP), RAW_IP), id="raw"),
    ],
)
def test_every_framing_gives_the_same_audio(replay, heard, capture):
    assert replay(pcap(call())).returncode == 0
    plain = heard()
    assert stats_of(replay(capture, "--json"))["received"] == 100
    assert heard() == plain


def test_the_file_starts_at_the_first_packet_among_other_traffic(replay, heard):
    noise = random.Random(1)
    other = [(i, udp_frame(noise.randbytes(60), port=53)) for i in range(5000)]
    other += [(0, udp_frame(b"INVITE sip:a@example.org SIP/2.0\r\n", port=5060)), (1, bytes(60))]
    other += [(3000 + i, udp_frame(b"\x80\xc8\x00\x06" + bytes(24))) for i in range(9)]
    result = replay(pcap(other + call(start_ms=3000)), "--algorithm=fixed", "--min-delay=50")
    assert result.returncode == 0, result.stderr
    rate, channels, samples = heard()
    assert (rate, channels, len(samples)) == (8000, 1, 400 + 16000)
    assert not any(samples[:400]) and all(samples[400:])


def test_several_streams_are_listed_and_one_is_chosen(replay):
    capture = pcap(call(ssrc=0xA1) + call(50, 5, ssrc=0xB2))
    listing = replay(capture)
    assert listing.returncode == 2 and "--ssrc" in listing.stderr
    assert "0x000000a1" in listing.stdout and "0x000000b2" in listing.stdout
    assert len(json.loads(replay(capture, "--json").stdout)["streams"]) == 2
    assert stats_of(replay(capture, "--ssrc=0xb2", "--json"))["received"] == 50
    assert "no stream with SSRC" in replay(capture, "--ssrc=0xc3").stderr


def test_a_sender_that_restarts_is_one_call(replay):
    stats = stats_of(replay(pcap(call() + call(100, 2500, ssrc=8)), "--json"))
    assert (stats["received"], stats["lost"], stats["played"]) == (200, 0, 4000)


def test_a_dynamic_type_is_opus_unless_named(replay, heard):
    silent_celt_frame = b"\xf8\xff\xfe"
    frames = [rtp(i, silent_celt_frame, payload_type=111, step=960) for i in range(50)]
    stats = stats_of(replay(pcap([(20 * i, udp_frame(f)) for i, f in enumerate(frames)]), "--json"))
    assert stats["played"] == 1000 and heard()[:2] == (48000, 1)

    left_only = b"".join(struct.pack("!hh", int(9000 * math.sin(i / 5)), 0) for i in range(160))
    frames = [(10 * i, udp_frame(rtp(i, left_only, payload_type=111))) for i in range(50)]
    assert replay(pcap(frames), "--codec=l16/16000/2").returncode == 0
    rate, channels, samples = heard()
    assert (rate, channels) == (16000, 2) and max(samples[::2]) > 8000 and not any(samples[1::2])


@pytest.mark.parametrize(
    "first, size, step",
    [(b"", 38, 160), (b"", 50, 240), (b"\xf0", 32, 160), (b"\x00", 200, 1024), (b"", 90, 960)],
    ids=["ilbc-20", "ilbc-30", "amr", "aac", "srtp"],
)
def test_a_wrong_guess_of_opus_is_not_played(replay, tmp_path, first, size, step):
    noise = random.Random(4)
    packets = [rtp(i, first + noise.randbytes(size), 7, 97, step) for i in range(100)]
    result = replay(pcap([(20 * i, udp_frame(packet)) for i, packet in enumerate(packets)]))
    assert result.returncode == 1 and "Name its codec" in result.stderr
    assert not (tmp_path / "out.wav").exists()


def test_more_streams_than_the_limit_are_named(replay):
    frames = [frame for ssrc in range(4200) for frame in call(2, 40 * ssrc, ssrc=ssrc)]
    assert "more than 4096 streams" in replay(pcap(frames), "--ssrc=4199").stderr


@pytest.fixture
def own_call(start, key_file, tmp_path):
    """Captures a call, in which the end that logs its keys says 700 Hz and hears 440."""

    def capture(*options, edit=lambda datagram, _: datagram, seconds=2, clock=time.monotonic):
        port, frames = free_port(), []
        common = [TOOL, "call", "--address", "127.0.0.1", "--key-file", key_file, *options]
        write_tone(tmp_path / "a.wav", seconds, 700)
        write_tone(tmp_path / "b.wav", seconds, 440)

        def note(datagram, forward):
            if datagram := edit(datagram, forward):
                frames.append((1000 * clock(), udp_frame(datagram, port=5004 + forward)))
            return datagram

        a = start(*common, "--port", port, "--play", "a.wav", "--key-log-file", "keys.log")
        with Relay(port, note) as relay:
            b = start(*common, "--peer", f"127.0.0.1:{relay.port}", "--play", "b.wav")
            assert (a.wait(), b.wait()) == (0, 0)
        return pcap(frames)

    return capture


@pytest.mark.parametrize("codec", ["opus", "wavelet"])
def test_our_own_call_plays_with_its_key_log(own_call, replay, tmp_path, codec):
    capture = own_call("--codec", codec)
    assert "--key-log-file" in replay(capture).stderr
    assert stats_of(replay(capture, "--key-log-file=keys.log", "--json"))["lost"] == 0
    assert seconds_of_tone(tmp_path / "out.wav", 440) >= 1.7
    log = (tmp_path / "keys.log").read_text()
    sent = "".join(line for line in log.splitlines(True) if " send " in line)
    (tmp_path / "sent.log").write_text("\ufeff\n" + sent, newline="\r\n")
    assert replay(capture, "--key-log-file=sent.log").returncode == 0
    assert seconds_of_tone(tmp_path / "out.wav", 700) >= 1.7
    (tmp_path / "other.log").write_text(re.sub(r"key=\w{8}", "key=00000000", log))
    assert "no key in other.log" in replay(capture, "--key-log-file=other.log").stderr


@pytest.mark.parametrize("repair", ["auto", "ahead"])
def test_repairs_are_played_and_plotted(own_call, replay, tmp_path, repair):
    count = itertools.count()

    def lose_some(datagram, forward):
        is_media = forward and (datagram[0] >= 0x40 or datagram[0] == 0x19) and len(datagram) > 80
        return None if is_media and next(count) % 10 == 5 else datagram

    capture = own_call("--repair", repair, edit=lose_some, seconds=6)
    options = ["--key-log-file=keys.log", "--json", "--plot=delay.svg", "--min-delay=300"]
    stats = stats_of(replay(capture, *options))
    assert stats["repaired"] >= 15 and stats["lost"] < stats["repaired"]
    assert "repaired packets" in ElementTree.parse(tmp_path / "delay.svg").getroot().itertext()


def test_replay_waits_for_parity_as_a_call_does(own_call, replay):
    bundles = []

    def lose_bursts(datagram, forward):
        if not forward or datagram[0] != 0x19:
            return datagram
        bundles.append(datagram)
        return None if len(bundles) % 40 >= 33 else datagram

    # Time is counted in packets, so that a busy machine adds no jitter.
    capture = own_call(
        "--repair", "ahead", edit=lose_bursts, seconds=4, clock=lambda: len(bundles) / 50
    )
    assert 160 <= stats_of(replay(capture, "--key-log-file=keys.log", "--json"))["target"] < 200


def test_a_cut_capture_plays_up_to_the_cut(replay):
    result = replay(pcap(call())[:-300], "--json")
    assert stats_of(result)["received"] == 98
    assert "warning" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "capture, words",
    [
        (pcap(noise_call(170)), "encrypted"),
        (pcap(call(50) + noise_call(170)[50:], snap=214), "only the start of 50 packets"),
        (pcap(call(60) + noise_call(payload_type=18)[60:]), "40 of 100 packets"),
        (pcap(call() + call(port=6004)), "Only 127.0.0.1:5004"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_figures_that_may_mislead_come_with_a_warning(replay, capture, words):
    assert replay(pcap(call())).stderr == ""
    result = replay(capture)
    assert result.returncode == 0 and words in result.stderr and result.stderr.count("\n") == 1


def test_a_second_capture_is_not_taken_for_the_output(replay, tmp_path):
    (tmp_path / "out.wav").write_bytes(pcapng(call()))
    assert replay(pcap(call())).returncode == 2
    assert (tmp_path / "out.wav").read_bytes() == pcapng(call())


def test_nothing_looks_ahead(replay, heard):
    jitter = random.Random(2)
    frames = sorted((ms + jitter.expovariate(1 / 30), frame) for ms, frame in call(1000))
    replay(pcap(frames))
    whole = heard()[2]
    replay(pcap(frames[:500]))
    shared = int(frames[499][0] - frames[0][0]) * 8
    assert heard()[2][:shared] == whole[:shared]


@pytest.mark.parametrize("algorithm", ["auto", "boat", "fixed", "ramjee", "spike", "moon"])
def test_each_algorithm_plays_and_plots(replay, tmp_path, algorithm):
    result = replay(pcap(call()), f"--algorithm={algorithm}", "--json", "--plot", "delay.svg")
    assert stats_of(result)["played"] == 2000
    svg = ElementTree.parse(tmp_path / "delay.svg").getroot()
    assert {"network delay", "playout delay"} <= set(svg.itertext())
    assert sum(path.get("d", "").count("L") > 50 for path in svg) == 2


@pytest.mark.parametrize(
    "capture, options, words",
    [
        (b"", [], "not a pcap"),
        (b"RIFF" + bytes(100), [], "not a pcap"),
        (pcap([]), [], "no RTP"),
        (pcap(call(), link=105), [], "link type"),
        (pcap(call(), snap=60), [], "snapshot length"),
        (pcap([(i, udp_frame(rtp(i, payload_type=18))) for i in range(9)]), [], "is G729"),
        (pcap([(ms, f[:23] + b"\x2f" + f[24:]) for ms, f in call()]), [], "a GRE tunnel"),
        (pcapng(call())[:40], [], "cut short"),
        (pcap(call()), ["--key-log-file=in.pcap"], "cannot use in.pcap"),
        (pcap(call(), snap=50), [], "snapshot length"),
        (pcap(call()), ["--plot=/dev/stdout"], "standard output"),
        (pcap(call()), ["--algorithm=best"], "ramjee"),
        (pcap(call()), ["--codec=mp3"], "PCMU"),
        (pcap(call()), ["--codec=l16/5"], "clock rate"),
        (pcap(call()), ["--ssrc=0xzz"], "32-bit"),
        (pcap(call()), ["--min-delay=3000"], "--max-delay"),
        (pcap(call()), ["--smoothness=2"], "0 to 1"),
        (pcap(call()), ["--plot=in.pcap"], "not an SVG file"),
        (pcap(call()), ["--plot=./out.wav"], "overwrite the sound"),
        (pcap(call()), ["--plot=missing/plot.svg"], "cannot write"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_gets_one_clear_line(replay, capture, options, words):
    result = replay(capture, *options)
    assert result.returncode in (1, 2)
    assert words in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.skipif(not SIP_TESTER.exists(), reason="Debian's sip-tester is not installed")
def test_captures_of_a_real_phone(replay, heard):
    speech = (SIP_TESTER / "g711a.pcap").read_bytes()
    stats = stats_of(replay(speech, "--json"))
    assert (stats["received"], stats["lost"], stats["concealed"]) == (236, 0, 0)
    assert max(heard()[2]) > 5000
    assert "telephone events" in replay((SIP_TESTER / "dtmf_2833_1.pcap").read_bytes()).stderr
