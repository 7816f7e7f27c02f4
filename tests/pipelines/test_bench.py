"""securevoice bench. Times are only checked to be there, since a busy machine changes them."""

import csv
import re
import subprocess
import sys
import threading
import time
import wave
from xml.etree import ElementTree

import pytest
from processes import ROOT, TOOL

PAPERS = ROOT / "docs/internals/papers.md"


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """One quick run of everything: what it printed, and its folder."""
    folder = tmp_path_factory.mktemp("bench")
    done = subprocess.run(
        [TOOL, "bench", "--quick"], cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done, folder / "bench-results"


def read_table(folder, name):
    with open(folder / f"{name}.csv", newline="") as file:
        return list(csv.DictReader(file, strict=True))


@pytest.fixture
def table(quick):
    """A table's rows, by their first `keys` cells."""

    def rows(name, keys=1):
        return {" ".join(list(row.values())[:keys]): row for row in read_table(quick[1], name)}

    return rows


def test_shows_progress_and_writes_whole_tables_and_plots(quick):
    done, folder = quick
    steps = re.findall(r"^\[(\d+)/(\d+)\] ([\w-]+):", done.stderr, re.MULTILINE)
    assert [int(step) for step, _, _ in steps] == list(range(1, int(steps[0][1]) + 1))
    assert {step[2] for step in steps} == {"boat", "tea", "secvoip", "bare-pc", "voice-over-ipsec"}
    assert not re.search(r"\b(nan|inf)\b|CRITICAL|WARNING", done.stdout + done.stderr)
    for path in folder.glob("*.csv"):
        rows = read_table(folder, path.stem)
        assert all(None not in row and None not in row.values() for row in rows), path.name
        assert all(any(row[column] for row in rows) for column in rows[0]), path.name
    plots = list(folder.glob("*.svg"))
    assert len(plots) == 6
    assert all(ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in plots)


def test_the_manual_shows_tables_that_a_run_makes(quick, tmp_path):
    copy = tmp_path / "papers.md"
    copy.write_text(PAPERS.read_text())
    refresh = ROOT / "tests" / "benchmarks" / "refresh_papers.py"
    subprocess.run([sys.executable, refresh, quick[1], copy], check=True)

    def prose(path):
        return [line for line in path.read_text().splitlines() if not line.startswith("|")]

    assert prose(copy) == prose(PAPERS)
    assert copy.read_text() != PAPERS.read_text()
    assert (tmp_path / "papers-voice-over-ipsec-load.svg").exists()


def test_sizes_are_those_of_the_framings(table):
    sizes = table("voice-over-ipsec-sizes")
    assert (sizes["Plain RTP"]["Bytes"], sizes["Plain RTP"]["Calls"]) == ("80", "4")
    des = sizes["esp suite=des"]
    assert (des["Bytes"], des["Calls"], des["Bytes with cIPsec"]) == ("124", "2", "84")
    assert table("tea-ciphers")["AES-256-GCM"]["100 B, +%"] == "20.0"
    assert table("boat-packets")["BoAT, wavelet"]["boatenc, %"] == f"{100 * 20 / 34:.0f}"


def test_walks_the_ciphers_and_the_codecs(table):
    suites = table("tea-every-suite")
    ciphers = {suite.split()[0] for suite in suites}
    assert ciphers >= {"boat", "esp", "barepc", "secvoip", "e2voip", "tea", "block"}
    assert all(float(row["1000 B, kpps"]) > 0 for row in suites.values())
    codecs = table("boat-codecs", keys=2)
    assert float(codecs["wavelet 700"]["Bytes"]) == pytest.approx(700, rel=0.02)
    assert float(codecs["pcmu "]["Bytes"]) == pytest.approx(8000, rel=0.01)
    assert float(codecs["opus "]["Decode, ms"]) > 0


def test_throughput_never_exceeds_the_offer(quick):
    rows = read_table(quick[1], "tea-saturation")
    assert {row["Bytes"] for row in rows} == {"60", "100", "250", "1000"}
    assert all(0 < float(row["Sealed a second"]) <= float(row["Offered a second"]) for row in rows)


def test_delay_under_load_agrees_with_queueing_theory(table):
    """Random arrivals of one size make an M/D/1 queue."""
    for row in table("voice-over-ipsec-load").values():
        service_ms = float(row["Bytes"]) * 8 / 128
        load = 100 * service_ms / 1000
        expected = service_ms * (1 + load / (2 * (1 - load)))
        assert float(row["At 100, ms"]) == pytest.approx(expected, rel=0.05)


def test_priority_shields_the_marked_call(table):
    streams = table("voice-over-ipsec-priority", keys=2)
    assert float(streams["priority Marked call"]["Largest delay"]) < 20
    assert float(streams["fifo Marked call"]["Largest delay"]) > 1500 * 8 / 128


def test_similarity_tells_a_copy_from_chance(table):
    pairs = table("secvoip-similarity")
    assert float(pairs["Random files"]["Mean, by bit"]) == pytest.approx(50, abs=0.2)
    assert float(pairs["Random files"]["Best, by bit"]) < 75
    assert float(pairs["G.711, 10 ms of silence first"]["Best, by frame"]) > 95


def test_energy_comes_from_a_counter(securevoice, tmp_path):
    counter, over = tmp_path / "energy_uj", threading.Event()

    def count():
        (tmp_path / "next").write_text(f"{time.monotonic_ns() // 1000}\n")
        (tmp_path / "next").replace(counter)

    def keep_counting():
        while not over.wait(0.002):
            count()

    count()
    thread = threading.Thread(target=keep_counting)
    thread.start()
    try:
        done = securevoice("bench", "secvoip", "--quick", "--energy-counter", counter, "--output=o")
    finally:
        over.set()
        thread.join()
    assert done.returncode == 0, done.stderr
    assert all(path.name.startswith("secvoip-") for path in (tmp_path / "o").iterdir())
    rows = read_table(tmp_path / "o", "secvoip-time")
    assert any(float(row["A call's energy, mJ"] or 0) > 0 for row in rows)


@pytest.mark.parametrize(
    "words, code, cause",
    [
        (["zrtp"], 2, "no paper 'zrtp'"),
        (["--speech=none.wav"], 1, "none.wav"),
        (["--speech=short.wav"], 1, "less than 4 s"),
        (["--output=short.wav/results"], 1, "cannot write"),
        (["--energy-counter=short.wav"], 1, "cannot read a number"),
    ],
)
def test_a_mistake_is_named_before_any_work(securevoice, tmp_path, words, code, cause):
    with wave.open(str(tmp_path / "short.wav"), "wb") as short:
        short.setparams((1, 2, 8000, 0, "NONE", ""))
        short.writeframes(bytes(16000))
    done = securevoice("bench", *words)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr
