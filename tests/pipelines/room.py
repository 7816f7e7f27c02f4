"""A made-up room between PulseAudio's null devices, and how much of its echo a call returns.

The server convolves the loudspeaker's sound with the room's response, into both channels of a null
sink. The near talker speaks into the left one, which the microphone picks up. So a recording of
that sink has the echo alone on the right, and the talker alone as the difference.
"""

import subprocess
import wave
from contextlib import ExitStack
from dataclasses import dataclass

import numpy
from processes import TOOL, Process, free_port
from sound_server import MONO, RATE, SoundServer
from sounds import read

REVERBERATION_S = 0.25  # to fall by 60 dB
COUPLING = 0.5  # from the loudspeaker to the microphone
SPEECH_LEVEL = 0.05
WINDOW = 2048
MOST_LAG = 5 * RATE


@dataclass
class Echo:
    """In dB. `both` is relative to the near talker's gain when alone, and so is `talker`."""

    alone: float  # by how much the echo falls while only the far end talks
    both: float  # the same while both talk, where and when the echo is the louder by 30 dB
    talker: float  # by how much the near talker falls while both talk


def save(path, sound, channels=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, RATE, 0, "NONE", ""))
        file.writeframes(numpy.repeat(sound * 32767, channels).astype("<i2").tobytes())


def response(delay_ms=5):
    times = numpy.arange(int(REVERBERATION_S * RATE)) / RATE
    tail = numpy.random.default_rng(1).normal(size=len(times)) * 1000 ** (-times / REVERBERATION_S)
    tail /= numpy.linalg.norm(tail)
    tail[0] = 1
    return numpy.pad(tail / numpy.linalg.norm(tail), (delay_ms * RATE // 1000, 0))


def speech(paths, seconds):
    words = ["sox", "-V1", *paths, "-traw", "-ef", "-b32", "-c1", f"-r{RATE}", "-"]
    sound = numpy.resize(numpy.frombuffer(subprocess.check_output(words), "f4"), seconds * RATE)
    return (sound * SPEECH_LEVEL / sound.std()).clip(-1, 1)


def cells(sound):
    """Power by time and pitch, from 200 Hz to 7 kHz."""
    frames = numpy.lib.stride_tricks.sliding_window_view(sound, WINDOW)[:: WINDOW // 2]
    power = abs(numpy.fft.rfft(frames * numpy.hanning(WINDOW))) ** 2
    return power[:, 200 * WINDOW // RATE : 7000 * WINDOW // RATE]


def lag(sound, earlier):
    size = 1 << (len(sound) + len(earlier)).bit_length()
    product = numpy.fft.rfft(sound, size) * numpy.fft.rfft(earlier, size).conj()
    # The speech repeats, so only a few seconds are searched.
    likeness = numpy.roll(abs(numpy.fft.irfft(product)), MOST_LAG)[: 2 * MOST_LAG]
    return int(likeness.argmax()) - MOST_LAG


def talk(folder, key_file, options, far, near, delay_ms):
    """Gives the echo and the talker at the microphone, and what came back to the far end."""
    save(folder / "response.wav", response(delay_ms), 2)
    save(folder / "far.wav", far)
    save(folder / "near.wav", near)
    modules = [
        f"null-sink sink_name=room rate={RATE} channels=2 format=float32le norewinds=1",
        f"virtual-surround-sink sink_name=speaker sink_master=room hrir={folder}/response.wav",
        f"remap-sink sink_name=mouth master=room {MONO}=front-left",
        f"remap-source source_name=microphone master=room.monitor {MONO}=front-left",
    ]
    port = free_port()
    call = [TOOL, "call", "--address", "127.0.0.1", "--key-file", key_file, "--bitrate", 96000]
    call += ["--algorithm", "fixed", "--min-delay", 150, "--rate-control", "fixed"]
    with SoundServer(modules) as server, ExitStack() as stack:

        def start(*words):
            process = Process(words, env=server.env, cwd=folder)
            stack.callback(process.kill)
            return process

        server.start()
        # The server convolves in blocks of 11 ms, which the usual buffer has no room for.
        devices = ["--input", "microphone", "--output", "speaker", "--buffer", 100]
        phone = start(*call, "--port", port, *devices, *options)
        phone.wait_for("Link waiting")
        tap = ["--raw", "--format=float32le", f"--rate={RATE}", "--latency-msec=500"]
        recorder = start("parec", "-droom.monitor", *tap, "room.raw")
        start("paplay", "-dmouth", "--latency-msec=500", "near.wav")
        files = ["--play", "far.wav", "--overwrite", "--record", "back.wav"]
        code = start(*call, f"127.0.0.1:{port}", *files).wait(len(far) / RATE + 30)
        assert (code, phone.wait()) == (0, 0), phone.output
        recorder.interrupt()
        recorder.wait()
    room = numpy.fromfile(folder / "room.raw", "f4")
    left, right = room[: len(room) // 2 * 2].reshape(-1, 2).T
    return right, left - right, numpy.array(read(folder / "back.wav")[0]) / 32768


def measure(folder, key_file, far_files, near_files, options=(), delay_ms=5, turn=20, settling=3):
    """The far end talks, then the near end, and then both. Each takes `turn` seconds."""
    far, near = (speech(files, settling + 3 * turn) for files in (far_files, near_files))
    first, second = (settling + turn) * RATE, (settling + 2 * turn) * RATE
    far[first:second] = near[:first] = 0
    echo, talker, back = talk(folder, key_file, options, far, near, delay_ms)
    back = numpy.pad(back, (0, 5 * RATE))
    back = numpy.roll(back, -lag(back, talker))
    start = lag(echo, far)

    def during(number):
        begin = start + (settling + number * turn) * RATE
        part = slice(begin + RATE // 2, begin + turn * RATE - RATE)
        return cells(echo[part]), cells(talker[part]), cells(back[part])

    def fall(before, after, where=...):
        return 10 * numpy.log10(before[where].sum() / (after[where].sum() + 1e-12))

    echoed, _, returned = during(0)
    alone = fall(echoed, returned)
    _, said, returned = during(1)
    # On a starved machine the near talker may never have started.
    usual = fall(said, returned) if talker.std() > SPEECH_LEVEL / 10 else numpy.nan
    echoed, said, returned = during(2)
    both = fall(echoed, returned, echoed > 1000 * said)
    return Echo(alone, both - usual, fall(said, returned, said > 100 * echoed) - usual)
