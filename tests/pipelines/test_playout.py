"""Both playout elements under gst-launch."""

import array
import wave

import pytest
from processes import free_port

TONE = "audiotestsrc num-buffers=25 samplesperbuffer=160 ! audio/x-raw,rate=8000 ! audioresample"
RECORD = "wavenc ! filesink location=out.wav"


def seconds_of_sound(path):
    with wave.open(str(path)) as file:
        samples = array.array("h", file.readframes(file.getnframes()))
        block = file.getframerate() * file.getnchannels() // 100
    return sum(max(samples[at : at + block]) > 8000 for at in range(0, len(samples), block)) / 100


@pytest.mark.parametrize(
    "sender",
    [
        "opusenc ! rtpopuspay",
        "audioconvert ! audio/x-raw,channels=2 ! opusenc frame-size=5 ! rtpopuspay",
        "mulawenc ! rtppcmupay",
        "alawenc ! rtppcmapay",
        "gsmenc ! rtpgsmpay",
        "audioconvert ! audio/x-raw,rate=32000,channels=2 ! rtpL16pay",
        "audioconvert ! audio/x-raw,rate=48000,channels=2 ! rtpL24pay",
    ],
)
def test_voiceplayout_records_each_codec_whole(launch, tmp_path, sender):
    # The delay is ample, so that a loaded machine cannot make the file source late.
    process = launch(f"{TONE} ! {sender} ! voiceplayout min-delay=400 ! {RECORD}")
    assert process.wait() == 0, process.output
    assert seconds_of_sound(tmp_path / "out.wav") == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "stage, least, most", [("adaptiveplayout min-delay=400", 1.78, 2.1), ("identity", 0.8, 1.76)]
)
def test_adaptiveplayout_conceals_loss_through_opusdec(launch, tmp_path, stage, least, most):
    """A third of two seconds is lost. netsim leaves no gap events, which would be concealed."""
    process = launch(
        f"{TONE.replace('25', '100')} ! opusenc ! rtpopuspay ! netsim drop-probability=0.33 ! "
        f"{stage} ! rtpopusdepay ! opusdec plc=true ! audioconvert ! {RECORD}"
    )
    assert process.wait() == 0, process.output
    with wave.open(str(tmp_path / "out.wav")) as file:
        assert least < file.getnframes() / file.getframerate() < most
    assert seconds_of_sound(tmp_path / "out.wav") > 0.9


@pytest.mark.parametrize("settings", ["mtu=300", "mtu=100 config-interval=1"])
def test_adaptiveplayout_leaves_vorbis_as_it_was(launch, tmp_path, settings):
    sender = f"{TONE} ! audioconvert ! vorbisenc ! rtpvorbispay {settings}"
    for name, stage in ("plain", "identity"), ("held", "adaptiveplayout min-delay=400"):
        line = f"{sender} ! {stage} ! rtpvorbisdepay ! vorbisdec ! filesink location={name}"
        assert launch(line).wait() == 0
    assert (tmp_path / "held").read_bytes() == (tmp_path / "plain").read_bytes() != b""


@pytest.mark.parametrize(
    "playout", [f"voiceplayout ! {RECORD}", "adaptiveplayout ! fakesink async=0"]
)
def test_ctrl_c_ends_a_pipeline_that_never_had_a_packet(launch, playout):
    process = launch(f"udpsrc address=127.0.0.1 port={free_port()} ! {playout}", "-e")
    process.wait_for("New clock")
    process.interrupt()
    assert process.wait() == 0, process.output
    assert "EOS received" in process.output


@pytest.mark.parametrize(
    "caps, playout, words",
    [
        ("payload=0", "voiceplayout min-delay=500 max-delay=100", "more than max-delay"),
        ("encoding-name=SPEEX,clock-rate=8000", "voiceplayout", "cannot decode SPEEX"),
        ("encoding-name=L16,clock-rate=8000,channels=6", "voiceplayout", "6 channels"),
        ("encoding-name=SPEEX", "adaptiveplayout", "no clock-rate"),
    ],
)
def test_what_cannot_work_is_named(launch, caps, playout, words):
    process = launch(
        f"udpsrc address=127.0.0.1 port={free_port()} caps=application/x-rtp,{caps} ! "
        f"{playout} ! fakesink"
    )
    assert process.wait() != 0
    assert words in process.output
