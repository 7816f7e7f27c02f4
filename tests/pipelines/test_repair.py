"""Loss and thin links between real processes, with the test as the path."""

import itertools
import time

import pytest
from calls import TALK, Ear, Relay
from processes import PATIENCE_S, free_port

BUNDLE = 0x19
TONE = "audiotestsrc is-live=true samplesperbuffer=160 ! audio/x-raw,rate=8000"


def loses_bursts():
    """Three packets in every twenty, once the call is under way."""
    count = itertools.count()

    def edit(datagram, forward):
        is_media = forward and datagram[0] >= 0x40
        return None if is_media and next(count) % 20 in (10, 11, 12) else datagram

    return edit


def assert_whole(packets):
    """Each packet once, in any order. The ends of the run may be still to come."""
    first = int.from_bytes(packets[0][2:4], "big")
    numbers = [(int.from_bytes(packet[2:4], "big") - first) % 65536 for packet in packets]
    assert len(set(numbers)) == len(numbers)
    assert set(range(len(numbers) - 40)) <= set(numbers)
    assert numbers != sorted(numbers), "nothing was lost"


@pytest.mark.parametrize("cipher", ["boat", "boatsrtp", "esp"])
def test_a_line_on_udpsink_is_repaired(launch, key_file, cipher):
    control, media, ear = free_port(), free_port(), Ear()
    channel = f"boatchannel address=127.0.0.1 key-file={key_file}"
    with Relay(media, loses_bursts()) as relay:
        launch(
            f"{channel} port={control} udpsrc address=127.0.0.1 port={media} ! {cipher}dec"
            f" ! {ear.sink}"
        ).wait_for("Setting pipeline to PLAYING")
        launch(
            f"{channel} peer=127.0.0.1:{control} {TALK} ! {cipher}enc"
            f" ! udpsink host=127.0.0.1 port={relay.port}"
        )
        assert_whole(ear.hear(140))


def test_a_line_on_the_channels_own_port_is_repaired(launch, key_file):
    port, ear = free_port(), Ear()
    channel = f"boatchannel name=c address=127.0.0.1 key-file={key_file}"
    with Relay(port, loses_bursts()) as relay:
        launch(f"{channel} port={port} c. ! boatdec ! {ear.sink}")
        launch(f"{channel} peer=127.0.0.1:{relay.port} {TALK} ! boatenc ! c.")
        assert_whole(ear.hear(140))


def test_a_broadcast_that_sends_ahead_is_repaired(launch, key_file):
    port, ear = free_port(), Ear()
    channel = f"boatchannel name=c address=127.0.0.1 broadcast=true key-file={key_file}"
    with Relay(port, loses_bursts()) as relay:
        launch(f"{channel} port={port} c. ! boatdec ! {ear.sink}").wait_for("to PLAYING")
        launch(f"{channel} peer=127.0.0.1:{relay.port} repair=ahead {TALK} ! boatenc ! c.")
        assert_whole(ear.hear(140))
        assert all(forward for forward, _ in relay.seen)


@pytest.mark.parametrize("old", ["listener", "caller"])
def test_the_release_is_sent_no_repairs(launch, key_file, released, old):
    port, ear = free_port(), Ear()
    channel = f"boatchannel name=c address=127.0.0.1 key-file={key_file}"
    envs = {"listener": None, "caller": None, old: released.env}
    with Relay(port, loses_bursts()) as relay:
        launch(f"{channel} port={port} c. ! boatdec ! {ear.sink}", env=envs["listener"])
        launch(f"{channel} peer=127.0.0.1:{relay.port} {TALK} ! boatenc ! c.", env=envs["caller"])
        ear.hear(60)
        assert not any(datagram[0] == BUNDLE for _, datagram in relay.seen)


class Policer:
    """Passes 24 kbit/s towards the listener."""

    def __init__(self):
        self.credit, self.time = 1500, time.monotonic()

    def __call__(self, datagram, forward):
        now = time.monotonic()
        self.credit, self.time = min(self.credit + 3000 * (now - self.time), 1500), now
        if forward and self.credit < len(datagram) + 28:
            return None
        self.credit -= forward * (len(datagram) + 28)
        return datagram


@pytest.mark.parametrize(("settings", "longer"), [("", True), ("frame-size=20", False)])
def test_frames_grow_on_a_thin_path_unless_they_are_set(launch, key_file, settings, longer):
    port, ear, policer = free_port(), Ear(), Policer()
    keys = f"address=127.0.0.1 key-file={key_file}"
    with Relay(port, policer) as relay:
        launch(f"boatchannel name=c {keys} port={port} c. ! boatdec ! {ear.sink}")
        launch(f"{TONE} ! securecall {keys} peer=127.0.0.1:{relay.port} {settings}")
        deadline, frames = time.monotonic() + PATIENCE_S, set()
        # The first byte of Opus tells its frames. Under 16 kbit/s it has heard of the path.
        while time.monotonic() < deadline:
            payload = ear.hear()[0][12:]
            frames.add(milliseconds := opus_milliseconds(payload))
            if len(payload) * 8 / milliseconds < 16:
                break
        assert len(payload) * 8 / milliseconds < 16
        assert (max(frames) > 20) == longer


def opus_milliseconds(payload):
    """RFC 6716, 3.1."""
    config, code = payload[0] >> 3, payload[0] & 3
    lengths = (10, 20, 40, 60) * 3 + (10, 20) * 2 + (2.5, 5, 10, 20) * 4
    return lengths[config] * (payload[1] & 63 if code == 3 else (1, 2, 2)[code])
