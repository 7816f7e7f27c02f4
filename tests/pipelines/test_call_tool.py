"""securevoice call."""

import json
import os
import pty
import re
import shutil
import signal
import statistics
import subprocess

import pytest
from phones import CALL
from processes import TOOL, free_port
from sound_server import delays_through_devices, phone, sound_server
from sounds import read, seconds_of_tone, write_tone

MIC = ["--source", "audiotestsrc is-live=true", "--sink", "fakesink"]


@pytest.fixture
def port(key_file):
    return free_port()


def test_play_and_record_with_a_line_of_json_each_second(start, port, tmp_path):
    write_tone(tmp_path / "a word.wav", 2.2)
    listener = start(TOOL, *CALL, "--port", port, "--record", "heard.wav", "--json")
    listener.wait_for('"state": "waiting"')
    talker = start(TOOL, *CALL, "--peer", f"127.0.0.1:{port}", "--play", "a word.wav")
    assert (talker.wait(), listener.wait()) == (0, 0)
    lines = [json.loads(line) for line in listener.output.splitlines() if line.startswith("{")]
    assert lines[0]["mos"] is None and len(lines) >= 4
    last = lines[-1]
    assert last["received"] >= 110 and last["lost"] == 0 and last["sent"] == 0
    assert last["rtt_ms"] > 0 and 1 <= last["mos"] <= 4.5
    samples, rate = read(tmp_path / "heard.wav")
    assert seconds_of_tone(tmp_path / "heard.wav") >= 2
    assert any(samples[: rate * 9 // 10]), "the second of waiting was recorded"


def test_a_recording_has_what_playout_holds_when_the_peer_leaves(start, port, tmp_path):
    write_tone(tmp_path / "said.wav", 0.5)
    listener = start(TOOL, *CALL, "--port", port, "--record", "heard.wav", "--min-delay", 1500)
    talker = start(TOOL, *CALL, "--peer", f"127.0.0.1:{port}", "--play", "said.wav")
    assert (talker.wait(), listener.wait()) == (0, 0)
    assert seconds_of_tone(tmp_path / "heard.wav") >= 0.4


def test_a_file_whose_listener_dies_is_a_failure(start, port, tmp_path):
    write_tone(tmp_path / "said.wav", 6)
    listener = start(TOOL, *CALL, "--port", port, "--record", os.devnull, "--json")
    talker = start(TOOL, *CALL, "--peer", f"127.0.0.1:{port}", "--play", "said.wav")
    listener.wait_for('"received": [1-9]')
    listener.kill()
    assert talker.wait() == 1 and "stopped answering before the end" in talker.output


def test_a_peers_name_stays_text_in_json(start, securevoice, port, tmp_path):
    name = 'Zoë "Z" \\'
    for end in "ab":
        securevoice("keygen", "--identity", end)
        with open(tmp_path / "ring", "a") as ring:
            print(securevoice("pubkey", end).stdout.strip(), name, file=ring)
    common = [TOOL, *CALL[:3], "--authorized-file", "ring", "--json", "--record", os.devnull]
    a = start(*common, "--identity-file", "a", "--port", port)
    start(*common, "--identity-file", "b", "--peer", f"127.0.0.1:{port}")
    assert json.loads(a.wait_for('{.*"secured".*}')[0])["peer_name"] == name


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_has_one_live_line_and_a_signal_hangs_up(start, port, tmp_path, number):
    other = start(TOOL, *CALL, "--port", port, *MIC)
    screen, terminal = pty.openpty()
    words = [TOOL, *CALL, "--peer", f"127.0.0.1:{port}", "--record", "heard.wav"]
    process = subprocess.Popen([*words, "--timeout", "20"], cwd=tmp_path, stdout=terminal)
    os.close(terminal)
    try:
        shown = b""
        while b"MOS" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(number)
        assert (process.wait(30), other.wait()) == (0, 0)
    finally:
        process.kill()
        os.close(screen)
    line = r"\r\x1b\[Ksecured  you \[ +\]  peer \[#* *\]  loss \S+%  .*MOS"
    assert re.search(line, shown.decode())
    assert "The peer has hung up" in other.output
    assert seconds_of_tone(tmp_path / "heard.wav") > 0


def test_a_microphone_that_fails_still_hangs_up(start, port, tmp_path):
    other = start(TOOL, *CALL, "--port", port, *MIC)
    other.wait_for("Link waiting")
    broken = "audiotestsrc is-live=true ! identity error-after=90"
    end = start(TOOL, *CALL, "--peer", f"127.0.0.1:{port}", "--source", broken, "--record", "h.wav")
    assert (end.wait(), other.wait()) == (1, 0)
    assert seconds_of_tone(tmp_path / "h.wav") > 0


def test_no_peer_in_time_is_exit_code_3(securevoice, port, tmp_path):
    write_tone(tmp_path / "said.wav", 1)
    words = ["--port", port, "--timeout", 1, "--play", "said.wav", "--record", "heard.wav"]
    result = securevoice(*CALL, *words)
    assert result.returncode == 3 and "no peer came" in result.stderr
    assert len(read(tmp_path / "heard.wav")[0]) < 4800


@pytest.mark.parametrize(
    "words, code, message",
    [
        ("--port 70000", 2, "--port cannot be '70000'. It takes 0 to 65535"),
        ("--port 0", 2, "give --port PORT"),
        ("--codec mp3", 2, "It takes opus, wavelet"),
        ("--smoothness nan", 2, "It takes 0 to 1"),
        ("--play kept.wav", 2, "would overwrite"),
        ("--key-file kept.wav", 2, "would overwrite the file of --key-file"),
        ("--broadcast --peer 127.0.0.1:PORT", 2, "no way back"),
        ("--buffer 0", 2, "--buffer takes"),
        ("--key-file absent", 1, "absent"),
        ("--play absent.wav", 1, "cannot use absent.wav"),
        ("--source nosuchsrc", 1, "nosuchsrc"),
    ],
)
def test_a_mistake_is_named_and_costs_no_recording(
    securevoice, port, tmp_path, words, code, message
):
    earlier = write_tone(tmp_path / "kept.wav", 0.1).read_bytes()
    words = words.replace("PORT", str(port))
    result = securevoice(*CALL, "--port", port, "--overwrite", "--record=kept.wav", *words.split())
    assert result.returncode == code and message in result.stderr, result.stderr
    assert "CRITICAL" not in result.stderr
    assert (tmp_path / "kept.wav").read_bytes() == earlier


@pytest.mark.parametrize(
    "option, path", [("--play", "call.key"), ("--record", "no/folder.wav"), ("--play", ".")]
)
def test_a_file_that_cannot_be_used_is_named(securevoice, port, option, path):
    result = securevoice(*CALL, "--port", port, option, path)
    assert result.returncode == 1 and f"cannot use {path}" in result.stderr, result.stderr
    assert "CRITICAL" not in result.stderr


@pytest.mark.skipif(not shutil.which("pulseaudio"), reason="PulseAudio is not installed")
def test_a_call_through_the_default_sound_devices(key_file):
    with sound_server() as env:
        delays, codes = delays_through_devices(env, phone(key_file, "--buffer", 200), seconds=3)
    assert len(delays) >= 3 and codes == (0, 0)
    print(f"mouth to ear: {1000 * statistics.median(delays):.0f} ms")
