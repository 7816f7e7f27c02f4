"""The softphone on a real PulseAudio server with null devices, and its keys on a terminal."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import termios
import time

import numpy
import pytest
import room
from phones import CALL, dial, hears, hears_silence, level_db, listen, status_when, statuses, tone
from processes import PATIENCE_S, TOOL, free_port, launch_words
from sound_server import SoundServer, sine_source
from sounds import read

needs_pulse = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="PulseAudio is missing")
HEADSET = sine_source("headset", 700)
DEVICES = ["null-sink sink_name=speaker norewinds=1", *sine_source("room", 300), *HEADSET]
DEFAULTS = {"PULSE_SOURCE": "room", "PULSE_SINK": "speaker"}
PLAIN = ["--no-echo-cancel", "--buffer", 200]


@pytest.fixture
def port(key_file):
    return free_port()


def plays_sound(server):
    line = "pulsesrc device=speaker.monitor num-buffers=100 ! audio/x-raw,format=U8 ! fdsink"
    for _ in range(PATIENCE_S // 2):
        if max(subprocess.check_output(launch_words(line, "-q"), env=server.env)) > 150:
            return True
    return False


@needs_pulse
def test_devices_lists_the_names_that_input_takes(start, port, tmp_path):
    with SoundServer(DEVICES) as server:
        server.start()
        listed = json.loads(subprocess.check_output([TOOL, "devices", "--json"], env=server.env))
        assert {"room", "headset"} <= {device["name"] for device in listed["inputs"]}
        assert "speaker" in [device["name"] for device in listed["outputs"]]
        far = listen(start, port, "--record", "heard.wav")
        near = dial(start, port, "--input", "headset", *PLAIN, env=server.env)
        status_when(far, lambda status: hears(status) and status["received"] > 80)
        near.interrupt()
        assert (near.wait(), far.wait()) == (0, 0)
    heard = read(tmp_path / "heard.wav")[0]
    assert level_db(heard, 700) > -15 > -45 > level_db(heard, 300)


@needs_pulse
@pytest.mark.parametrize("more", [PLAIN, PLAIN[1:]], ids=["plain", "echo-cancelling"])
def test_a_sound_server_may_come_late_die_and_return(start, port, more):
    far = listen(start, port, *tone())
    with SoundServer(DEVICES) as server:
        near = dial(start, port, *more, env=server.env | DEFAULTS)
        near.wait_for("the microphone is missing .* so the peer hears silence")
        near.wait_for("the loudspeaker is missing .* so you hear nothing")
        for count in (1, 2):
            since = time.time()
            status_when(near, lambda s: s["microphone"] == s["loudspeaker"] == "missing", since)
            status_when(far, hears_silence, since)
            server.start()
            near.wait_for("the microphone is working now", count)
            near.wait_for("the loudspeaker is working now", count)
            status_when(far, lambda status: status["level_out_db"] > -70, time.time())
            assert plays_sound(server)
            server.kill()
            near.wait_for("the microphone has stopped working", count)
        near.interrupt()
        assert (near.wait(), far.wait()) == (0, 0)
    assert "udpsrc" not in near.output + far.output and "firewall" not in near.output + far.output


@needs_pulse
def test_an_unplugged_headset_is_not_replaced_by_the_room(start, port):
    far = listen(start, port, *tone())
    with SoundServer(DEVICES) as server:
        server.start()
        near = dial(start, port, "--input", "headset", *PLAIN, env=server.env)
        status_when(far, hears)
        server.pactl("unload-module", str(len(DEVICES) - 1))
        near.wait_for("the microphone headset has stopped working")
        status_when(far, hears_silence, time.time())
        server.pactl("load-module", *f"module-{HEADSET[-1]}".split())
        status_when(far, hears, time.time())


@needs_pulse
@pytest.mark.parametrize("choice, pitches", [(0, {500, 900}), (5, {900})])
@pytest.mark.parametrize(
    "positions", ["aux0,aux1,aux2,aux3,aux4,aux5", "surround-51"], ids=["aux", "surround"]
)
def test_any_input_of_six_is_heard_at_its_level(start, port, tmp_path, positions, choice, pitches):
    seconds = numpy.arange(20 * 48000) / 48000
    inputs = numpy.zeros((len(seconds), 6), "<i2")
    inputs[:, 2], inputs[:, 4] = (6500 * numpy.sin(2 * numpy.pi * f * seconds) for f in (500, 900))
    inputs.tofile(tmp_path / "six.raw")
    with SoundServer([f"null-sink sink_name=six rate=48000 channel_map={positions}"]) as server:
        server.start()
        play = [
            "pacat",
            "-dsix",
            "--rate=48000",
            "--channels=6",
            "--no-remap",
            "--latency-msec=200",
        ]
        start(*play, "six.raw", env=server.env)
        far = listen(start, port, "--record", "heard.wav")
        words = ["--input", "six.monitor", "--input-channel", choice, "--sink", "fakesink"]
        near = dial(start, port, *words, *PLAIN, env=server.env)
        heard = status_when(far, hears)
        status_when(far, bool, heard["time"] + 1)
        near.interrupt()
        far.wait()
    heard = read(tmp_path / "heard.wav")[0]
    for hertz in 500, 900:
        assert level_db(heard, hertz) > -19 if hertz in pitches else level_db(heard, hertz) < -50


@needs_pulse
def test_an_echo_is_cancelled_though_it_comes_late(key_file, tmp_path):
    text = "The quick brown fox jumps over the lazy dog, and then it runs away into the woods."
    far, near = ([tmp_path / f"{voice}.wav"] for voice in ("en", "en+f3"))
    for (path,) in far, near:
        subprocess.run(["espeak-ng", "-v", path.stem, "-w", path, text], check=True)
    runs = (room.measure(tmp_path, key_file, far, near, PLAIN[1:], 120, 3, 4) for _ in range(4))
    # A loaded machine starves the devices at times.
    assert any(echo.alone > 25 and echo.talker < 10 for echo in runs)


def test_keys_on_a_terminal_talk_and_mute(start, port, tmp_path):
    far = listen(start, port, *tone())
    screen, terminal = pty.openpty()
    words = [TOOL, *CALL, f"127.0.0.1:{port}", "--push-to-talk", *tone()]
    ends = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    near = subprocess.Popen(["setsid", "--ctty", *words], cwd=tmp_path, **ends)

    def shows(pattern):
        shown = ""
        while not re.search(pattern, shown):
            assert select.select([screen], [], [], PATIENCE_S)[0] and len(shown) < 50000, shown
            shown += os.read(screen, 4096).decode()

    try:
        shows(r"secured  MUTED  you \[ {6}\]  peer \[##### \]")
        status_when(far, lambda status: status["peer_muted"])
        assert not any(map(hears, statuses(far)))
        os.write(screen, b" ")
        shows(r"secured  you \[##### \]")
        status_when(far, hears)
        os.write(screen, b"m")
        status_when(far, hears_silence, time.time())
        shows("MUTED")
        # A key that is held repeats, and the microphone closes when the repeats stop.
        os.write(screen, b"    ")
        shows(r"secured  you(.|\n)*MUTED")
        os.write(screen, b"\x03")
        assert (near.wait(PATIENCE_S), far.wait()) == (0, 0)
        assert termios.tcgetattr(terminal)[3] & termios.ECHO
    finally:
        near.kill()
        os.close(screen)
        os.close(terminal)
