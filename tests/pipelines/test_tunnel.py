"""Header compression and the priority queue, sealed, between real processes."""

import itertools
import random
import re
import time

import pytest
from calls import Relay, ends
from processes import free_port

VOICE = (
    "audiotestsrc samplesperbuffer=320 num-buffers=40 ! audio/x-raw,rate=8000,channels=1"
    " ! waveletenc bitrate=8000 ! rtpwaveletpay ! tee name=t"
    " t. ! queue ! filesink location=spoken async=false t. ! queue"
)


def call(launch, key_file, sending, receiving):
    """Runs both ends until they finish, and returns the sender's verbose output."""
    port = free_port()
    channel = f"boatchannel name=c address=127.0.0.1 key-file={key_file}"
    receiver = launch(f"{channel} port={port} c. ! boatdec ! {receiving}")
    sender = launch(f"{channel} peer=127.0.0.1:{port} {sending}", "-v")
    assert sender.wait() == 0, sender.output
    assert receiver.wait() == 0, receiver.output
    return sender.output


def test_a_steady_packet_is_no_larger_than_srtps(launch, key_file, tmp_path):
    output = call(
        launch,
        key_file,
        f"{VOICE} ! cipsecenc ! boatenc ! identity silent=false ! c.",
        "cipsecdec ! application/x-rtp,encoding-name=X-WAVELET ! filesink location=heard",
    )
    assert (tmp_path / "heard").read_bytes() == (tmp_path / "spoken").read_bytes()
    sizes = [int(size) for size in re.findall(r"chain .*?\((\d+) bytes", output)]
    assert set(sizes[15:40]) == {12 + 40 + 10}


def test_a_file_and_compressed_voice_share_a_link(launch, key_file, tmp_path):
    content = random.Random(1).randbytes(20000)
    (tmp_path / "sent").write_bytes(content)
    started = time.monotonic()
    call(
        launch,
        key_file,
        f"llqmux name=m max-voice-delay=10000 ! boatenc ! c. {VOICE} ! cipsecenc ! m.voice"
        " filesrc location=sent ! m.bulk",
        "llqdemux name=d d.voice ! cipsecdec ! filesink location=heard async=false"
        " d.bulk ! queue ! filesink location=received async=false",
    )
    assert time.monotonic() - started > len(content) * 8 / 128000
    assert (tmp_path / "received").read_bytes() == content
    assert (tmp_path / "heard").read_bytes() == (tmp_path / "spoken").read_bytes()


def test_one_lane_may_stay_unlinked(launch, tmp_path):
    (tmp_path / "sent").write_bytes(b"bulk" * 100)
    line = "filesrc location=sent ! m.bulk llqmux name=m ! llqdemux name=d d.bulk"
    assert launch(f"{line} ! filesink location=x").wait() == 0
    assert (tmp_path / "x").read_bytes() == b"bulk" * 100


@pytest.mark.parametrize("rate", ["voice-rate", "link-rate"])
def test_voice_over_its_rate_gets_a_warning(launch, rate):
    process = launch(
        f"llqmux name=m {rate}=60000 ! fakesink"
        " fakesrc sizetype=fixed sizemax=1500 filltype=zero ! m.bulk"
        " audiotestsrc is-live=true samplesperbuffer=160 ! mulawenc ! rtppcmupay ! m.voice"
    )
    process.wait_for(f"Voice needs more than {rate}")


def send_file(launch, tmp_path, is_lost, sender=None, receiver=None, blocksize=90, demux=""):
    """Sends 3,000 bytes. `is_lost` gets the number of each media datagram. Returns the receiver."""
    (tmp_path / "sent").write_bytes(random.Random(1).randbytes(3000))
    port, control, numbers = free_port(), free_port(), itertools.count()
    channel = "boatchannel address=127.0.0.1 key-file=call.key"
    receiving = launch(
        f"{channel} port={control} udpsrc address=127.0.0.1 port={port} ! boatdec"
        f" ! llqdemux name=d {demux} d.bulk ! queue ! filesink location=received async=false",
        env=receiver,
    )
    receiving.wait_for("Link waiting")
    with Relay(port, lambda datagram, _: None if is_lost(next(numbers)) else datagram) as path:
        launch(
            f"{channel} peer=127.0.0.1:{control} filesrc location=sent blocksize={blocksize}"
            f" ! m.bulk llqmux name=m ! boatenc ! udpsink host=127.0.0.1 port={path.port}",
            env=sender,
        )
        receiving.wait()
    return receiving


@pytest.mark.parametrize(
    "lost, blocksize, amount",
    [
        ([0], 90, "; 90 bytes are missing; lost packets: 1."),
        ([33, 34, 35], 90, "; 30 bytes are missing; lost packets: 1."),
        ([3], 1000, "2000 bytes arrived; 1000 bytes are missing"),
        (range(30, 99), 90, "2700 bytes arrived; the end never came"),
    ],
)
def test_lost_bulk_data_fails_the_run(launch, key_file, tmp_path, lost, blocksize, amount):
    receiver = send_file(launch, tmp_path, lambda number: number in lost, blocksize=blocksize)
    assert receiver.wait() == 1
    assert amount in receiver.wait_for("Bulk data was lost.*")[0]


def test_loss_may_be_allowed(launch, key_file, tmp_path):
    receiver = send_file(launch, tmp_path, lambda n: n == 5, demux="allow-bulk-loss=true")
    assert receiver.wait() == 0 and "90 bytes are missing" in receiver.output


@pytest.mark.parametrize("old", ["sender", "receiver"])
@pytest.mark.parametrize("blocksize", [90, 1000])
def test_a_file_crosses_to_and_from_the_release(
    launch, key_file, tmp_path, released, old, blocksize
):
    end = send_file(launch, tmp_path, lambda _: False, blocksize=blocksize, **{old: released.env})
    assert end.wait() == 0, end.output
    assert (tmp_path / "received").read_bytes() == (tmp_path / "sent").read_bytes()


def test_a_sender_whose_link_ends_first_fails(launch, tmp_path):
    (tmp_path / "sent").write_bytes(bytes(30000))
    line = "filesrc location=sent blocksize=90 ! m.bulk llqmux name=m ! fakesink num-buffers=10"
    process = launch(f"{line} sync=false audiotestsrc is-live=true ! fakesink")
    assert process.wait() == 1 and re.search("Only its first 9.0 bytes", process.output)


def test_ratecontrol_keeps_voice_within_the_link(launch, key_file):
    listening, calling = ends("key-file=call.key", "key-file=call.key")
    launch(f"boatchannel name=c {listening} c. ! boatdec ! fakesink")
    sender = launch(
        f"boatchannel name=c {calling} llqmux name=m link-rate=32000 ! boatenc ! c."
        " audiotestsrc is-live=true wave=pink-noise ! waveletenc bitrate=64000 ! rtpwaveletpay"
        " ! ratecontrol ! m.voice",
        "-v",
    )
    sender.wait_for(r"bitrate = (1\d{4}|\d{4})\n")
