#!/usr/bin/python3
"""Measures whole calls between two processes on loopback. SECUREVOICE_BUILD names the build."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "pipelines"))
import room  # noqa: E402
from processes import BUILD, TOOL, Process, free_port, launch_words  # noqa: E402
from sound_server import delays_through_devices, phone, sound_server  # noqa: E402
from sounds import read  # noqa: E402

KEYS = "address=127.0.0.1 key-file=call.key"
NO_ECHO = "--no-echo-cancel"
LOWEST = f"--frame-size 2.5 --bitrate 96000 --smoothness 0 --buffer 20 {NO_ECHO}"
LINE = "pulsesrc provide-clock=false ! securecall {} ! pulsesink buffer-time=40000"


def devices(_: list[Path]) -> None:
    """mouth-to-ear delay of `securevoice call` through PulseAudio's null sinks"""

    def line(name: str, value: object) -> list[str]:
        return launch_words(LINE.format(f"{KEYS} {name}={value}"), "-e")

    ends = {f"securevoice call {o}": phone("call.key", *o.split()) for o in ("", NO_ECHO, LOWEST)}
    for title, command in {**ends, LINE.format("..."): line}.items():
        with sound_server() as env:
            delays, _codes = delays_through_devices(env, command, 10)
        median = f"{1000 * statistics.median(delays):.0f} ms" if delays else "nothing heard"
        print(f"{median} over {len(delays)} tones: {title}", flush=True)


def echo(speech: list[Path]) -> None:
    """the echo's attenuation in a made-up room; half of the files are for each talker"""
    far, near = speech[: len(speech) // 2], speech[len(speech) // 2 :]
    for delay_ms, options in [(5, [NO_ECHO]), (5, []), (120, [])]:
        found = room.measure(Path.cwd(), "call.key", far, near, options, delay_ms)
        print(
            f"alone {found.alone:.1f} dB, both talking {found.both:.1f} dB, near talker "
            f"{-found.talker:+.1f} dB: an echo after {delay_ms} ms",
            *options,
        )


def cpu_seconds(process: Process) -> float:
    threads = Path(f"/proc/{process.popen.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def cost(speech: list[Path]) -> None:
    """CPU and memory of one end of a two-way call, with speech both ways"""
    port = free_port()
    source = f"filesrc location='{speech[0]}' ! wavparse"
    ends = [
        Process(launch_words(f"{source} ! securecall {KEYS} {end} ! fakesink"))
        for end in (f"port={port}", f"peer=127.0.0.1:{port}")
    ]
    ends[0].wait_for("Link secured")
    time.sleep(1)
    before, began = cpu_seconds(ends[0]), time.monotonic()
    time.sleep(10)
    share = (cpu_seconds(ends[0]) - before) / (time.monotonic() - began)
    status = Path(f"/proc/{ends[0].popen.pid}/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
    for end in ends:
        end.kill()
    print(f"the whole gst-launch process: {100 * share:.1f}% of one core, {peak:.1f} MiB at most")


def quality(speech: list[Path]) -> None:
    """wideband PESQ of each 16 kHz recording after a call; needs numpy and pesq"""
    import numpy
    from pesq import pesq

    for path in speech:
        port = free_port()
        lines = [
            f"securecall {KEYS} port={port} ! audio/x-raw,rate=16000 ! wavenc ! "
            "filesink location=heard.wav",
            f"filesrc location='{path}' ! wavparse ! securecall {KEYS} peer=127.0.0.1:{port}",
        ]
        codes = [end.wait(600) for end in [Process(launch_words(line)) for line in lines]]
        (said, rate), (heard, _) = read(path), read("heard.wav")
        score = pesq(rate, numpy.array(said), numpy.array(heard), "wb")
        print(f"{score:.2f}  {len(said) / rate:.1f} s  exit codes {codes}  {path.name}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (devices, echo, cost, quality)}
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="; ".join(f"{k}: {v.__doc__}" for k, v in measures.items())
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("speech", nargs="*", type=Path, help="WAV files of 12 s or more")
    arguments = parser.parse_args()
    if arguments.measure != "devices" and not arguments.speech:
        parser.error("give at least one WAV file of speech")
    speech = [path.resolve() for path in arguments.speech]
    os.environ.update(GST_PLUGIN_PATH=str(BUILD / "gst"), GST_REGISTRY=str(BUILD / "registry.bin"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([TOOL, "keygen", "call.key"], check=True, capture_output=True)
        measures[arguments.measure](speech)


if __name__ == "__main__":
    main()
