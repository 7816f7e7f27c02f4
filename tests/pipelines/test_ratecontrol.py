"""ratecontrol between real processes, with the test as the media's path."""

import socket

import pytest
from processes import PATIENCE_S, free_port

MOST_PACKETS = 1500


@pytest.mark.parametrize(
    "coder",
    ["waveletenc ! rtpwaveletpay", "opusenc frame-size=40 bitrate=16000 ! rtpopuspay"],
)
def test_the_rate_rises_on_a_clear_path_and_falls_behind_a_policer(launch, key_file, coder):
    control, media = free_port(), free_port()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as path:
        path.bind(("127.0.0.1", 0))
        path.settimeout(PATIENCE_S)
        launch(
            f"boatchannel address=127.0.0.1 port={control} key-file={key_file}"
            f" udpsrc address=127.0.0.1 port={media} ! boatdec ! fakesink"
        )
        launch(
            f"boatchannel address=127.0.0.1 peer=127.0.0.1:{control} key-file={key_file}"
            f" repair=off audiotestsrc is-live=true wave=pink-noise samplesperbuffer=320"
            f" ! audio/x-raw,rate=8000,channels=1 ! {coder} ! ratecontrol ! boatenc"
            f" ! udpsink host=127.0.0.1 port={path.getsockname()[1]}"
        )

        def carry_until(reached, bytes_per_packet):
            credit = 0
            for _ in range(MOST_PACKETS):
                packet = path.recv(2000)
                if reached(size=len(packet)):
                    return
                credit = min(credit + bytes_per_packet, 2 * len(packet))
                if credit >= len(packet):
                    credit -= len(packet)
                    path.sendto(packet, ("127.0.0.1", media))
            pytest.fail("the rate did not follow")

        carry_until(lambda size: size > 220, bytes_per_packet=2000)
        carry_until(lambda size: size <= 130, bytes_per_packet=130)


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ("mulawenc ! ratecontrol", "No element upstream has a bitrate"),
        ("lamemp3enc ! ratecontrol", "in bit/s"),
        ("waveletenc ! boatenc ! ratecontrol", "and the cipher"),
        ("waveletenc ! ratecontrol encoder=other", 'no element named "other"'),
        ("waveletenc ! ratecontrol min-bitrate=9000 max-bitrate=8000", "min-bitrate is above"),
    ],
)
def test_a_bad_setting_names_its_cause(launch, stages, cause):
    process = launch(f"audiotestsrc num-buffers=10 ! {stages} ! fakesink")
    assert process.wait() != 0
    assert cause in process.output
