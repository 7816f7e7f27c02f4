"""One-way calls with a key file, as users type them."""

import base64
import os
import re
import socket
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from calls import TALK, Ear, Relay, ends, needs_ipv6, two_way
from processes import ROOT, free_port

OPUS = "audioconvert ! audioresample ! opusenc ! rtpopuspay"
PLAY = "adaptiveplayout ! rtpopusdepay ! opusdec plc=true"
RECORD = "audioconvert ! wavenc ! filesink location=heard.wav"
TONE = "audiotestsrc num-buffers=75 samplesperbuffer=960 ! audio/x-raw,rate=48000"


class OneWay:
    def __init__(self, launch):
        self.launch, self.control, self.media = launch, free_port(), free_port()

    def receiver(self, rest, channel="key-file=call.key", *flags, decoder="boatdec", **options):
        process = self.launch(
            f"boatchannel address=127.0.0.1 port={self.control} {channel} "
            f"udpsrc address=127.0.0.1 port={self.media} ! {decoder} ! {rest}",
            *flags,
            **options,
        )
        process.wait_for("waiting for a caller")
        return process

    def sender(self, source, channel="key-file=call.key", *flags, **options):
        return self.launch(
            f"boatchannel peer=127.0.0.1:{self.control} {channel} {source} ! boatenc "
            f"! udpsink host=127.0.0.1 port={self.media}",
            *flags,
            **options,
        )


@pytest.fixture
def call(launch, key_file):
    return OneWay(launch)


def seconds_of_tone(path):
    """Also checks that the header's sizes are those of the file."""
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        assert len(samples) == file.getnframes() * file.getnchannels()
        block = file.getframerate() * file.getnchannels() // 100
    loud = np.abs(samples[: len(samples) // block * block].reshape(-1, block)).max(axis=1) > 8000
    return loud.sum() / 100


def test_a_file_arrives_whole_though_the_receiver_starts_later(call, tmp_path):
    sender = call.sender(f"{TONE} ! {OPUS}")
    sender.wait_for("Link waiting: dialling")
    receiver = call.receiver(f"{PLAY} ! {RECORD}")
    for end in sender, receiver:
        end.wait_for("Link secured with 127.0.0.1")
        assert end.wait() == 0
    assert seconds_of_tone(tmp_path / "heard.wav") > 1.45


def test_ctrl_c_ends_both_and_the_file_is_whole(call, tmp_path):
    ear = Ear()
    receiver = call.receiver(f"tee name=t ! queue ! {ear.sink} t. ! {PLAY} ! {RECORD}")
    sender = call.sender(f"audiotestsrc is-live=true ! {OPUS}", "key-file=call.key", "-e")
    ear.hear(30)
    sender.interrupt()
    assert (sender.wait(), receiver.wait()) == (0, 0)
    assert seconds_of_tone(tmp_path / "heard.wav") > 0.55


def test_ctrl_c_ends_a_file_that_waits_for_its_peer(launch, key_file):
    sender = launch(
        f"boatchannel name=c peer=127.0.0.1:{free_port()} key-file=call.key "
        f"audiotestsrc ! {OPUS} ! boatenc ! c.",
        "-e",
    )
    sender.wait_for("No answer")
    sender.interrupt()
    assert sender.wait() == 0


def test_restarts_of_either_end_heal(call):
    ear = Ear()
    receiver = call.receiver(ear.sink)
    for ssrc in range(1, 4):
        sender = call.sender(f"{TALK} ssrc={ssrc} seqnum-offset=65533")
        ear.hear(5, ssrc)
        receiver.kill()
        ear.drain()
        receiver = call.receiver(ear.sink)
        ear.hear(5, ssrc)
        sender.kill()


def talk_briefly(channel, ear):
    """An end that says a few packets, hangs up on them, and goes on listening."""
    return two_way(channel, ear, 2).replace("is-live=true", "num-buffers=5")


@pytest.mark.parametrize("killed", [False, True])
def test_an_end_that_has_stopped_listening_talks_only_until_its_peer_is_gone(
    launch, key_file, killed
):
    ear, unused = Ear(), Ear()
    listening, calling = ends("key-file=call.key", "key-file=call.key")
    listener = launch(two_way(listening, unused))
    caller = launch(talk_briefly(calling, ear), "-e")
    listener.wait_for("The peer has hung up")
    ear.drain()
    ear.hear(50)
    if killed:
        caller.kill()
        ear.drain()
        launch(two_way(calling, ear))
    else:
        caller.interrupt()
    assert listener.wait() == 0
    assert not (killed and ear.drain())


def test_a_persistent_receiver_takes_the_next_call_in_another_codec(call):
    ear = Ear()
    receiver = call.receiver(ear.sink, "key-file=call.key persistent=true", "-v")
    for calls, payloader in enumerate([OPUS, "audioresample ! alawenc ! rtppcmapay"], 1):
        assert call.sender(f"audiotestsrc num-buffers=9 ! {payloader} ssrc={calls}").wait() == 0
        receiver.wait_for("hung up", calls)
        ear.hear(1, calls)
    receiver.wait_for("boatdec0.*src: caps = .*PCMA")
    receiver.wait_for("The peer has left")
    assert receiver.popen.poll() is None


@pytest.mark.parametrize(
    ("stage", "player"),
    [
        ("identity", PLAY),
        ("identity", "queue ! voiceplayout"),
        ("cipsecenc", "cipsecdec ! voiceplayout"),
    ],
)
def test_a_format_that_cannot_be_played_is_named_and_survived(call, stage, player):
    receiver = call.receiver(f"{player} ! {RECORD}", "key-file=call.key persistent=true")
    assert call.sender(f"videotestsrc num-buffers=1 ! jpegenc ! rtpjpegpay ! {stage}").wait() == 0
    receiver.wait_for("cannot take.*JPEG")
    assert call.sender(f"audiotestsrc num-buffers=9 ! {OPUS} ! {stage}").wait() == 0
    receiver.wait_for("hung up", 2)
    assert "GStreamer-" not in receiver.output
    assert receiver.popen.poll() is None


def test_a_lost_link_is_shown_and_is_an_error_only_on_request(call, launch):
    strict = OneWay(launch)
    ears = Ear(), Ear()
    receivers = [
        call.receiver(ears[0].sink),
        strict.receiver(ears[1].sink, "key-file=call.key on-link-lost=error"),
    ]
    senders = [call.sender(TALK), strict.sender(TALK)]
    for ear, sender in zip(ears, senders, strict=True):
        ear.hear()
        sender.kill()
    for receiver in receivers:
        receiver.wait_for("Link interrupted")
        receiver.wait_for("Link lost")
    assert receivers[1].wait() != 0
    call.sender(f"{TALK} ssrc=2")
    ears[0].hear(1, 2)


@pytest.mark.parametrize("host", ["localhost", pytest.param("[::1]", marks=needs_ipv6)])
def test_names_and_ipv6(launch, key_file, host):
    address = "::1" if host == "[::1]" else "127.0.0.1"
    port, ear = free_port(), Ear()
    launch(two_way(f"address={address} port={port} key-file=call.key", Ear()))
    launch(two_way(f"peer={host}:{port} key-file=call.key", ear))
    ear.hear(3)


def test_replies_come_from_the_address_that_was_dialled(launch, key_file):
    port, ear = free_port(), Ear()
    launch(two_way(f"port={port} key-file=call.key", Ear()))
    caller = launch(two_way(f"peer=127.0.0.9:{port} key-file=call.key", ear))
    ear.hear(30)
    assert "moved" not in caller.output


def test_a_wrong_key_is_named_once_and_harms_nobody(call, securevoice):
    securevoice("keygen", "wrong.key")
    ear = Ear()
    receiver = call.receiver(ear.sink)
    intruder = call.sender(f"{TALK} ssrc=9", "key-file=wrong.key")
    receiver.wait_for("Refused 127.0.0.1:.*wrong key")
    call.sender(f"{TALK} ssrc=1")
    intruder.wait_for("No answer.*Nobody is listening.*different keys")
    assert {packet[11] for packet in ear.hear(20)} == {1}
    assert receiver.output.count("wrong key") == 1


def test_an_unknown_host_is_named(launch, key_file):
    # A label this long fails in the resolver, before any query is sent.
    caller = launch(f"boatchannel peer={'x' * 64}.invalid:5005 key-file=call.key fakesink")
    caller.wait_for("Unknown host 'x+.invalid'")


def test_another_cipher_is_named_at_both_ends(call):
    ear = Ear()
    receiver = call.receiver(ear.sink, decoder="boatdec suite=chacha20-poly1305")
    for end in call.sender(TALK), receiver:
        end.wait_for("another cipher, 'boat suite=")
    assert ear.drain() == []


def test_another_stream_is_named(call):
    receiver = call.receiver("fakesink", decoder="boatdec stream=1")
    call.sender(TALK)
    receiver.wait_for("sends stream 0, and this end's decoder waits for stream 1")


@pytest.mark.parametrize(
    "stages, words",
    [
        ("samplesperbuffer=160 ! teaenc", "teaenc cannot carry them"),
        ("samplesperbuffer=9000 ! audio/x-raw,format=S16LE ! boatenc", "more than 16384 bytes"),
    ],
)
def test_a_cipher_that_drops_its_stream_says_so_once(call, launch, stages, words):
    call.receiver("fakesink")
    sender = launch(
        f"boatchannel peer=127.0.0.1:{call.control} key-file=call.key "
        f"audiotestsrc wave=silence num-buffers=40 {stages} ! fakesink"
    )
    assert sender.wait() == 0 and sender.output.count(words) == 1, sender.output


def test_another_version_is_named_at_both_ends(launch, key_file):
    port = free_port()
    listener = launch(f"boatchannel address=127.0.0.1 port={port} key-file=call.key fakesink")
    with Relay(port, lambda datagram, _: datagram[:3] + b"\2" + datagram[4:]) as relay:
        caller = launch(f"boatchannel peer=127.0.0.1:{relay.port} key-file=call.key fakesink")
        for end in listener, caller:
            end.wait_for("speaks version 2 of the protocol, and this end version 1")


def test_media_to_the_wrong_port_is_named_at_both_ends(call):
    receiver = call.receiver("fakesink")
    call.media = free_port()
    call.sender(TALK).wait_for("nothing that this end sends reaches the peer")
    receiver.wait_for("none of it arrives")


GOOD = "port=PORT key-file=call.key"
MISTAKES = {
    "port=PORT key-file=absent": "key-file 'absent': there is no such file.*securevoice keygen",
    "port=PORT key-file=empty": "key-file 'empty': it is empty",
    "port=PORT key-file=junk": "does not hold one key",
    "port=PORT key-file=.": "it is a folder",
    "port=PORT key-file=/dev/zero": "larger than the limit of 16384 bytes",
    "port=PORT": "No way of keying",
    f"{GOOD} passphrase-file=junk": "Two ways of keying are set, key-file and passphrase-file",
    "port=PORT identity-file=junk": "identity-file and authorized-file go together",
    "port=PORT passphrase-file=junk broadcast=true": "needs key-file",
    "key-file=call.key": "Neither port nor peer",
    "peer=studio key-file=call.key": "it has no port. Write HOST:PORT",
    "peer=::1:5005 key-file=call.key": "needs brackets",
    "peer=studio:70000 key-file=call.key": "from 1 to 65535",
    "peer=127.0.0.300:5 key-file=call.key": "neither a name nor an IP address",
    f"{GOOD} address=studio": "not an IP address",
    f"{GOOD} key-log-file=absent/log": "Cannot use key-log-file",
    f"{GOOD} fakesrc ! boatenc channel=other ! fakesink": "no boatchannel named 'other'",
    f"{GOOD} fakesrc ! boatenc ! fakesink fakesrc ! boatenc ! fakesink": "already has an encoder",
    f"{GOOD} boatchannel fakesrc ! boatdec ! fakesink": "has 2 boatchannels",
    f"{GOOD} fakesrc ! adaptiveplayout ! boatdec ! fakesink": "adaptiveplayout stands before",
}


@pytest.mark.parametrize("settings", MISTAKES)
def test_a_mistake_fails_at_once_with_its_cause(launch, key_file, tmp_path, settings):
    (tmp_path / "empty").touch(0o600)
    (tmp_path / "junk").write_text("correct horse\n")
    line = "boatchannel " + settings.replace("PORT", str(free_port()))
    process = launch(line if "fakesink" in line else f"{line} fakesink")
    assert process.wait() != 0
    assert re.search(f"ERROR.*{MISTAKES[settings]}", process.output)


def test_a_port_in_use_and_a_missing_channel(call, launch):
    call.receiver("fakesink")
    second = launch(f"boatchannel port={call.control} key-file=call.key fakesink")
    second.wait_for(f"ERROR.*UDP port {call.control} is in use")
    alone = launch("fakesrc ! boatenc ! fakesink")
    alone.wait_for("ERROR.*no boatchannel in the pipeline")
    assert 0 not in (second.wait(), alone.wait())


def test_keygen(securevoice, key_file):
    text = key_file.read_text()
    assert len(base64.b64decode(text.removesuffix("\n"), validate=True)) == 32
    assert key_file.stat().st_mode & 0o777 == 0o600
    again = securevoice("keygen", key_file)
    assert (again.returncode, key_file.read_text()) == (1, text)
    assert "never overwritten" in again.stderr


def test_an_exposed_key_file_gets_a_warning(call, key_file):
    key_file.chmod(0o644)
    call.receiver("fakesink").wait_for("Other users can read key-file 'call.key'")


def spellings(secret):
    spaced = " ".join(f"{byte:02x}" for byte in secret[:8])
    return [secret[:8], secret[:8].hex().encode(), spaced.encode(), base64.b64encode(secret[:9])]


def test_no_secret_shows_anywhere(call, key_file, tmp_path):
    def loudly(name):
        debug = {"GST_DEBUG": "9", "GST_DEBUG_FILE": name, "GST_DEBUG_DUMP_DOT_DIR": "."}
        return {"env": os.environ | debug}

    channel = "key-file=call.key key-log-file=keys rekey-interval=100"
    receiver = call.receiver("fakesink", channel, "-v", "-m", **loudly("receiver.log"))
    shown = Path(f"/proc/{receiver.popen.pid}/cmdline").read_bytes()
    source = TALK.replace("is-live=true", "num-buffers=25")
    sender = call.sender(source, channel, "-v", "-m", **loudly("sender.log"))
    assert (sender.wait(), receiver.wait()) == (0, 0)

    files = [*tmp_path.glob("*.log"), *tmp_path.glob("*.dot")]
    assert len(files) > 4
    shown += (sender.output + receiver.output).encode() + b"".join(map(Path.read_bytes, files))
    keys = set(re.findall("key=([0-9a-f]{64})", (tmp_path / "keys").read_text()))
    assert len(keys) > 1
    assert (tmp_path / "keys").stat().st_mode & 0o777 == 0o600
    for secret in [base64.b64decode(key_file.read_text()), *map(bytes.fromhex, keys)]:
        assert not any(spelling in shown for spelling in spellings(secret))


def test_packets_are_marked_and_masqueraded(launch, key_file):
    listener, _ = ends("key-file=call.key masquerade=true", "")
    ears, port = (Ear(), Ear()), int(re.search(r"port=(\d+)", listener)[1])
    launch(two_way(listener, ears[0]))
    with Relay(port) as relay:
        launch(two_way(f"peer=127.0.0.1:{relay.port} key-file=call.key masquerade=true", ears[1]))
        for ear in ears:
            ear.hear(80)
    assert {(len(data), data[0]) for _, data in relay.seen if data[1:3] != b"SV"} == {(320, 0x18)}


@pytest.mark.parametrize(("setting", "dscp"), [("", 46), ("dscp=10", 10)])
def test_dscp(launch, key_file, setting, dscp):
    peer = Ear().socket
    peer.setsockopt(socket.IPPROTO_IP, socket.IP_RECVTOS, 1)
    peer.settimeout(30)
    port = peer.getsockname()[1]
    launch(f"boatchannel peer=127.0.0.1:{port} key-file=call.key {setting} fakesink")
    assert peer.recvmsg(2048, 64)[1][0][2][0] >> 2 == dscp


def test_the_demo(tmp_path):
    subprocess.run(["espeak-ng", "-w", tmp_path / "my voice.wav", "One two three."], check=True)
    demo = subprocess.run(
        [ROOT / "pipelines" / "demo.sh", "my voice.wav"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert demo.returncode == 0, demo.stderr
    for figure in "Repaired", "Packets", "Lost", "Delay":
        assert re.search(rf"^{figure} +\d", demo.stdout, re.MULTILINE)
    with wave.open(str(tmp_path / "heard.wav")) as file:
        assert np.frombuffer(file.readframes(file.getnframes()), "<i2").max() > 5000
