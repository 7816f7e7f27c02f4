#!/usr/bin/python3
"""Measures `securevoice hub`, in a network namespace of its own. The server has the first core, and
its callers the others. SECUREVOICE_BUILD names the build."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "pipelines"))
from janus import Janus  # noqa: E402
from processes import BUILD, TOOL, Process, launch_words  # noqa: E402
from sounds import read  # noqa: E402

PORT = 5004
CORES = sorted(os.sched_getaffinity(0))
AS_SERVER = ["taskset", "-c", str(CORES[0])]
AS_CALLERS = ["taskset", "-c", ",".join(map(str, CORES[1:] or CORES))]
KEYS = "address=127.0.0.1 key-file=call.key"
SETTLING_S = 5


@dataclass
class Load:
    callers: int
    share: float
    missed: float
    memory_kib: int

    @property
    def per_core(self) -> float:
        return self.callers / self.share

    def show(self, server: str, talkers: int) -> None:
        print(
            f"{server:12} {self.callers:4} callers, {talkers:2} talk: {100 * self.share:5.1f}% of "
            f"a core, {self.per_core:4.0f} callers a core, {100 * self.missed:.3f}% late or lost, "
            f"{self.memory_kib / self.callers:.0f} KiB each",
            flush=True,
        )


def cpu_seconds(process: Process) -> float:
    threads = Path(f"/proc/{process.popen.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def memory_kib(process: Process) -> int:
    return int(Path(f"/proc/{process.popen.pid}/status").read_text().split("VmRSS:")[1].split()[0])


def start_hub(*options: str) -> Process:
    words = ["hub", "--address", "127.0.0.1", "--port", PORT, "--key-file", "call.key"]
    hub = Process([*AS_SERVER, TOOL, *words, "--max-callers", 2000, *options])
    hub.wait_for("Link waiting")
    return hub


def start_crowd(talkers: int, *words: object) -> Process:
    program = BUILD / "tests" / "benchmarks" / "hub-crowd"
    crowd = Process([*AS_CALLERS, program, "speech.raw", talkers, *words], stdin=subprocess.PIPE)
    crowd.wait_for("all hear", timeout=120)
    return crowd


def watch(server: Process, crowd: Process, callers: int, idle_kib: int, seconds: int) -> Load:
    """Ends both."""
    time.sleep(SETTLING_S)
    crowd.type("\n")
    crowd.wait_for("on time")
    before, began = cpu_seconds(server), time.monotonic()
    time.sleep(seconds)
    crowd.type("\n")
    on_time, late = map(int, crowd.wait_for(r"on time (\d+), late (\d+)", 2).groups())
    elapsed = time.monotonic() - began
    share, grown = (cpu_seconds(server) - before) / elapsed, memory_kib(server) - idle_kib
    crowd.kill()
    server.kill()
    # The count is taken at the end of a frame, so it may be out by one.
    expected = max(on_time + late, callers * (round(elapsed * 50) - 1))
    return Load(callers, share, 1 - on_time / expected, grown)


def load_hub(callers: int, talkers: int, seconds: int) -> Load:
    hub = start_hub()
    idle_kib = memory_kib(hub)
    crowd = start_crowd(talkers, "sealed", callers, "call.key", PORT)
    load = watch(hub, crowd, callers, idle_kib, seconds)
    load.show("securevoice", talkers)
    return load


def load_janus(callers: int, talkers: int, seconds: int) -> Load:
    janus = Janus(Path(tempfile.mkdtemp(dir=Path.cwd())), AS_SERVER)
    idle_kib = memory_kib(janus.process)
    crowd = start_crowd(talkers, "plain", *map(janus.join, range(callers)))
    load = watch(janus.process, crowd, callers, idle_kib, seconds)
    load.show("Janus", talkers)
    return load


def scaling(_: list[Path], seconds: int) -> None:
    """CPU, lateness and memory from 50 to 500 callers, of whom three talk"""
    for callers in 50, 100, 250, 500:
        load_hub(callers, 3, seconds)


def adapter(_: list[Path], seconds: int) -> None:
    """500 callers behind an adapter of 100 Mbit/s, which is slower than the hub's bursts"""
    subprocess.run(
        "tc qdisc add dev lo root tbf rate 100mbit burst 3k limit 2m".split(), check=True
    )
    load_hub(500, 3, seconds)


def janus(_: list[Path], seconds: int) -> None:
    """callers for each core, beside Janus's AudioBridge; needs Debian's janus"""
    assert shutil.which("janus"), "install janus"
    for talkers, ours in (3, 500), (30, 30):
        theirs = load_janus(30, talkers, seconds)
        ratio = load_hub(ours, talkers, seconds).per_core / theirs.per_core
        print(f"With {talkers} talking: {ratio:.1f} times as many callers for each core")


def restart(_: list[Path], _seconds: int) -> None:
    """how soon 200 callers hear again, after the hub was killed or stopped"""
    hub = start_hub()
    crowd = start_crowd(3, "sealed", 200, "call.key", PORT)
    for how in "killed", "stopped":
        time.sleep(2)
        (hub.kill if how == "killed" else hub.interrupt)()
        hub.wait()
        time.sleep(0.5)
        began, count = time.monotonic(), len(crowd.find_all("all hear"))
        hub = start_hub()
        crowd.wait_for("all hear", count + 1)
        print(f"200 callers hear a hub that was {how} after {time.monotonic() - began:.1f} s")
    crowd.kill()
    hub.kill()


def quality(speech: list[Path], _seconds: int) -> None:
    """wideband PESQ of each 16 kHz recording from one caller to another; needs numpy and pesq"""
    for rate in 16000, 48000:
        print(f"From a microphone at {rate} Hz:")
        score(speech, f"audioresample ! audio/x-raw,rate={rate}")


def score(speech: list[Path], microphone: str) -> None:
    import numpy
    from pesq import pesq

    hub, scores = start_hub(), []
    call = f"securecall {KEYS} peer=127.0.0.1:{PORT}"
    for path in speech:
        ear = f"{call} ! audio/x-raw,rate=16000 ! wavenc ! filesink location=heard.wav"
        listener = Process(launch_words(ear, "-e"))
        listener.wait_for("Link secured")
        Process(launch_words(f"filesrc location='{path}' ! wavparse ! {microphone} ! {call}")).wait(
            600
        )
        time.sleep(0.3)
        listener.interrupt()
        listener.wait()
        (said, rate), (heard, _) = read(path), read("heard.wav")
        scores.append(pesq(rate, numpy.array(said), numpy.array(heard), "wb"))
        print(f"{scores[-1]:.2f}  {len(said) / rate:.1f} s  {path.name}", flush=True)
    print(f"{numpy.mean(scores):.2f}  mean")
    hub.kill()


def main() -> None:
    measures = {
        measure.__name__: measure for measure in (scaling, adapter, janus, restart, quality)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="; ".join(f"{k}: {v.__doc__}" for k, v in measures.items())
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("speech", nargs="+", type=Path, help="WAV files")
    parser.add_argument("--seconds", type=int, default=30, help="of each load")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.isolated:
        isolate = ["unshare", "--net", "--map-root-user"]
        os.execvp(isolate[0], [*isolate, sys.executable, *sys.argv, "--isolated"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    speech = [path.resolve() for path in arguments.speech]
    os.environ.update(GST_PLUGIN_PATH=str(BUILD / "gst"), GST_REGISTRY=str(BUILD / "registry.bin"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([TOOL, "keygen", "call.key"], check=True, capture_output=True)
        raw = ["-r", "48000", "-c", "1", "-b", "16", "-e", "signed", "speech.raw"]
        subprocess.run(["sox", "-V1", *speech, *raw], check=True)
        measures[arguments.measure](speech, arguments.seconds)


if __name__ == "__main__":
    main()
