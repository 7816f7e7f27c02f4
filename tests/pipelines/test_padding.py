"""Packet sizes on the wire, with real encoders and speech."""

import re
import subprocess

import pytest
from calls import Ear, Relay
from processes import free_port
from sounds import seconds_of_tone

WORDS = "Camera two, stand by. And now, after a pause, take two please."


@pytest.fixture
def speech(tmp_path):
    subprocess.run(["espeak-ng", "-s", "220", "-w", tmp_path / "speech.wav", WORDS], check=True)
    return "filesrc location=speech.wav ! wavparse ! audioconvert ! audioresample"


def send(launch, key_file, coder, receiving, settings="", **options):
    """The sizes of the sealed packets, once both ends have finished."""
    port = free_port()
    channel = f"boatchannel name=c address=127.0.0.1 key-file={key_file}"
    receiver = launch(f"{channel} port={port} c. ! boatdec ! {receiving}", **options)
    sender = launch(
        f"{channel} peer=127.0.0.1:{port} {coder} ! tee name=t ! queue ! filesink location=spoken"
        f" async=false t. ! queue ! boatenc {settings} ! identity silent=false ! c.",
        "-v",
    )
    assert sender.wait() == 0, sender.output
    assert receiver.wait() == 0, receiver.output
    return [int(size) for size in re.findall(r"chain .*?\((\d+) bytes", sender.output)]


@pytest.mark.parametrize(
    "coder",
    [
        "opusenc ! rtpopuspay",
        "opusenc bitrate=12000 frame-size=40 ! rtpopuspay",
        "opusenc",
        "waveletenc ! rtpwaveletpay",
        "audio/x-raw,rate=16000 ! speexenc vbr=true ! rtpspeexpay",
    ],
)
def test_sizes_hide_speech_and_the_same_bytes_come_out(launch, key_file, tmp_path, speech, coder):
    sizes = send(launch, key_file, f"{speech} ! {coder}", "filesink location=heard")
    assert (tmp_path / "heard").read_bytes() == (tmp_path / "spoken").read_bytes()
    # Of an encoder that it does not know, it must first see that the sizes differ.
    assert len(set(sizes[10:-1])) <= (2 if "speex" in coder else 1), sizes


def test_pad_false_keeps_the_saving(launch, key_file, speech):
    sizes = send(launch, key_file, f"{speech} ! opusenc ! rtpopuspay", "fakesink", "pad=false")
    assert len(set(sizes)) > 20


def test_a_constant_rate_pays_nothing(launch, key_file, speech):
    coder = f"{speech} ! opusenc bitrate-type=cbr bitrate=32000 ! rtpopuspay"
    assert set(send(launch, key_file, coder, "fakesink")) == {20 + 12 + 80}


def test_the_release_plays_padded_audio(launch, key_file, tmp_path, released):
    coder = "audiotestsrc num-buffers=70 volume=0.4 ! opusenc ! rtpopuspay"
    playing = "rtpopusdepay ! opusdec ! audioconvert ! wavenc ! filesink location=heard.wav"
    sizes = send(launch, key_file, coder, playing, env=released.env)
    assert min(sizes[:-1]) > 300
    assert seconds_of_tone(tmp_path / "heard.wav") > 1.3


def test_what_a_valve_drops_is_never_repaired(launch, key_file):
    """The gate here is open, but the sealer cannot know when it will close."""
    port, ear, count = free_port(), Ear(), iter(range(10**6))

    def lose_some(datagram, forward):
        return None if forward and datagram[0] >= 0x40 and next(count) % 5 == 2 else datagram

    channel = f"boatchannel name=c address=127.0.0.1 key-file={key_file}"
    with Relay(port, lose_some) as relay:
        launch(f"{channel} port={port} c. ! boatdec ! {ear.sink}")
        launch(
            f"{channel} peer=127.0.0.1:{relay.port} audiotestsrc is-live=true samplesperbuffer=160"
            " ! audio/x-raw,rate=8000 ! mulawenc ! rtppcmupay ! boatenc ! valve ! c."
        )
        ear.hear(40)
        assert not any(datagram[0] == 0x19 for _, datagram in relay.seen)
