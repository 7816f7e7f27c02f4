"""What `securevoice call` writes and sends: no file is destroyed, and no loss goes unsaid."""

import os
import re
import resource
import signal
import subprocess
import time
import wave
from array import array

import pytest
from phones import CALL, dial, hears, level_db, listen, status_when, tone
from processes import TOOL, free_port
from sounds import read, seconds_of_tone, write_tone


@pytest.fixture
def port(key_file):
    return free_port()


def channels_of(path):
    with wave.open(str(path)) as file:
        samples, count = array("h", file.readframes(file.getnframes())), file.getnchannels()
    return [samples[channel::count] for channel in range(count)]


def test_a_recording_is_private_and_replaces_none_unless_told_to(start, port, tmp_path):
    def record(hertz, *more):
        write_tone(tmp_path / "said.wav", 0.5, hertz)
        listener = listen(start, port, "--record", "talk.wav", *more)
        assert (dial(start, port, "--play", "said.wav").wait(), listener.wait()) == (0, 0)
        return listener.output

    record(400)
    assert "this recording is talk-2.wav" in record(600)
    assert seconds_of_tone(tmp_path / "talk.wav", 400) > 0.3
    (tmp_path / "talk.wav").chmod(0o644)
    record(800, "--overwrite")
    assert seconds_of_tone(tmp_path / "talk.wav", 800) > 0.3
    assert seconds_of_tone(tmp_path / "talk-2.wav", 600) > 0.3
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("talk*")} == {0o600}


@pytest.mark.parametrize(
    "words",
    ["--record", "--overwrite --record", "--record-both", "--key-log-file", "--metrics-file"]
    + ["--control"],
)
def test_no_output_destroys_a_key(securevoice, port, tmp_path, words):
    securevoice("keygen", "other.key")
    key = (tmp_path / "other.key").read_bytes()
    devices = [] if "record" in words and "both" not in words else tone()
    result = securevoice(
        *CALL, "--port", port, "--timeout=1", *devices, *words.split(), "other.key"
    )
    assert result.returncode == 1 and "other.key" in result.stderr, result.stderr
    assert (tmp_path / "other.key").read_bytes() == key


def test_a_key_log_that_was_there_becomes_private(start, port, tmp_path):
    log = tmp_path / "keys.log"
    log.touch(0o644)
    listen(start, port, "--record", os.devnull, "--key-log-file", log)
    assert log.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_leaves_a_true_header_and_fails_the_run(start, port, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (70001, 70001))

    listener = listen(start, port, "--record", "heard.wav", preexec_fn=limit)
    dial(start, port, *tone())
    assert listener.wait() == 1 and "The recording ends after 0.7 s" in listener.output
    assert len(read(tmp_path / "heard.wav")[0]) == (70001 - 80) // 2


def test_a_pipe_gets_the_sound_and_its_stall_holds_up_no_signal(start, port, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    listener = listen(start, port, "--record", "pipe")
    caller = dial(start, port, *tone())
    status_when(listener, lambda status: status["received"] > 60)
    began = time.monotonic()
    listener.popen.send_signal(signal.SIGTERM)
    assert listener.wait() == 1 and time.monotonic() - began < 3
    assert "end of the recording is lost" in listener.output
    assert caller.wait() == 0 and "The peer has hung up" in caller.output
    sound = os.read(reader, 65536)
    os.close(reader)
    assert sound.startswith(b"RIFF") and max(array("h", sound[44:])) > 5000


def test_a_file_that_is_cut_short_is_said_with_the_amount(start, port, tmp_path):
    write_tone(tmp_path / "long.wav", 14)
    listener = listen(start, port, "--record", "heard.wav")
    talker = dial(start, port, "--play", "long.wav")
    status_when(listener, lambda status: status["received"] > 50)
    listener.interrupt()
    talker.wait()
    sent = float(talker.wait_for(r"only (\S+) s of the 14.0 s of long.wav were sent")[1])
    listener.wait()
    assert abs(sent - seconds_of_tone(tmp_path / "heard.wav")) < 1.5


def test_a_date_pattern_gives_a_file_for_each_call_with_both_directions(start, port, tmp_path):
    desk = listen(start, port, "--persistent", *tone(300), "--record-both", "calls/%Y/%F.wav")
    for count, hertz in enumerate((500, 700), 1):
        door = dial(start, port, *tone(hertz))
        status_when(door, lambda status: hears(status) and status["sent"] > 40)
        door.interrupt()
        door.wait()
        desk.wait_for("The peer has hung up", count)
    desk.interrupt()
    assert desk.wait() == 0
    names = re.findall(r"recording to (\S+)\.\n", desk.output)
    assert len(names) == 2
    for name, hertz, other in zip(names, (500, 700), (700, 500), strict=True):
        peer, own = channels_of(tmp_path / name)
        assert level_db(peer, hertz) > -15 > -45 > max(level_db(peer, 300), level_db(peer, other))
        assert level_db(own, 300) > -15 > -45 > level_db(own, hertz)


def test_music_is_recorded_in_stereo(start, port, tmp_path):
    mix = ["synth", "1.5", "sine", "500", "sine", "18000", "vol", "0.3"]
    subprocess.run(["sox", "-n", "-r48000", "-c2", "-b16", tmp_path / "mix.wav", *mix], check=True)
    listener = listen(start, port, "--profile", "music", "--record", "heard.wav")
    talker = dial(start, port, "--profile", "music", "--play", "mix.wav")
    assert (talker.wait(), listener.wait()) == (0, 0)
    left, right = channels_of(tmp_path / "heard.wav")
    assert level_db(left, 500) > -13 and level_db(right, 500) < -50
    assert level_db(right, 18000) > -13 and level_db(left, 18000) < -50


@pytest.mark.parametrize("player", ["listener", "caller"])
def test_under_a_spoken_code_a_file_waits_until_it_is_confirmed(start, port, tmp_path, player):
    write_tone(tmp_path / "secret.wav", 0.6)
    common = [TOOL, *CALL[:3], "--spoken-code", "--json"]
    sound = {"listener": ["--record", "heard.wav"], "caller": ["--record", "heard.wav"]}
    sound[player] = ["--play", "secret.wav"]
    listener = start(*common, "--port", port, *sound["listener"], stdin=subprocess.PIPE)
    caller = start(*common, f"127.0.0.1:{port}", *sound["caller"], stdin=subprocess.PIPE)
    sender, receiver = (listener, caller) if player == "listener" else (caller, listener)
    listener.wait_for("To answer it, press Enter")
    listener.type("\n")
    sender.wait_for("secret.wav waits until you have compared the code")
    assert status_when(receiver, bool, since=time.time() + 0.7)["received"] == 0
    sender.type("\n")
    assert (sender.wait(), receiver.wait()) == (0, 0)
    assert seconds_of_tone(tmp_path / "heard.wav") >= 0.5
