"""Sound that reaches securecall through a pipe, in real time or as fast as it can."""

import contextlib
import os
import threading
import time
from array import array

import pytest
from calls import Ear, ends
from sounds import seconds_of_tone, write_tone

RAW = "audio/x-raw,format=S16LE,layout=interleaved,rate=8000,channels=1"
PARSE = "rawaudioparse sample-rate=8000 num-channels=1"
BEEP = array("h", [12000] * 10 + [-12000] * 10).tobytes() * 8


class Recorder(threading.Thread):
    """Writes 20 ms at a time by a clock of its own, as arecord does. It beeps on request."""

    def __init__(self, path, speed):
        super().__init__(daemon=True)
        self.path, self.speed, self.beeps, self.written = path, speed, 0, 0
        self.three_seconds_in = threading.Event()
        os.mkfifo(path)
        self.start()

    def run(self):
        with contextlib.suppress(BrokenPipeError), open(self.path, "wb", buffering=0) as pipe:
            start = time.monotonic()
            for block in range(3000):
                time.sleep(max(start + block * 0.02 / self.speed - time.monotonic(), 0))
                pipe.write(BEEP if self.beeps > 0 else bytes(len(BEEP)))
                self.beeps -= 1
                if block == 150:
                    self.three_seconds_in.set()


def wait_for_sound(ear, loud, packets=1):
    run = 0
    while run < packets:
        run = run + 1 if (max(array("h", ear.hear()[0])) > 4000) == loud else 0


@pytest.mark.parametrize("stage, speed", [(PARSE, 1.005), (PARSE, 0.995), (RAW, 1)])
def test_a_recorder_has_no_more_delay_for_a_late_peer(launch, key_file, tmp_path, stage, speed):
    listener, caller = ends(f"key-file={key_file}", f"key-file={key_file}")
    ear, recorder = Ear(), Recorder(tmp_path / "mic", speed)
    launch(f"filesrc location=mic blocksize=320 ! {stage} ! securecall {caller}")
    assert recorder.three_seconds_in.wait(30)
    launch(f"securecall {listener} ! {RAW} ! {ear.sink}").wait_for("secured")
    delays = []
    for _ in range(3):
        ear.drain()
        wait_for_sound(ear, False, 30)
        recorder.beeps, start = 10, time.monotonic()
        wait_for_sound(ear, True)
        delays.append(time.monotonic() - start)
    assert min(delays) < 0.5, "the 3 s that were recorded before the call are still in the way"


def test_a_piped_file_waits_and_is_sent_whole(launch, start, key_file, tmp_path):
    listener, caller = ends(f"key-file={key_file}", f"key-file={key_file}")
    write_tone(tmp_path / "tone.wav", 3)
    line = f"cat tone.wav | gst-launch-1.0 fdsrc ! wavparse ! securecall {caller}"
    sender = start("timeout", "60", "sh", "-c", line)
    sender.wait_for("No answer|no answer")
    receiver = launch(f"securecall {listener} min-delay=300 ! wavenc ! filesink location=out.wav")
    assert (sender.wait(), receiver.wait()) == (0, 0)
    assert seconds_of_tone(tmp_path / "out.wav") == pytest.approx(3, abs=0.1)
