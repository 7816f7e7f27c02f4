"""Runs both ends of every example in pipelines/, and listens to what arrives."""

import os
import re
import subprocess

import pytest
from calls import needs_ipv6
from processes import ROOT, TOOL, free_port
from sounds import seconds_of_tone, write_tone

EXAMPLES = ROOT / "pipelines"
LOCAL = "address=127.0.0.1"
KEY = "key-file=call.key"
PITCHES = {"a": 400, "b": 600}
LIVE = "audiotestsrc is-live=true freq={}"


@pytest.fixture
def end(start, tmp_path, key_file):
    """Starts end "a" or "b", which says a second of its own pitch and records what it hears."""

    def start_end(name, program, *words, **more):
        write_tone(tmp_path / f"{name}.wav", 1, PITCHES[name])
        sound = {
            "MIC": f"filesrc location={name}.wav ! wavparse",
            "SPEAKER": f"audio/x-raw,format=S16LE ! wavenc ! filesink location={name}-heard.wav",
        }
        return start(program, *words, env={**os.environ, **sound, **more})

    return start_end


@pytest.fixture
def heard(tmp_path):
    """For how long an end heard the other's pitch, or with None any sound."""
    return lambda end, other: seconds_of_tone(tmp_path / f"{end}-heard.wav", PITCHES.get(other, 0))


@pytest.fixture
def converse(end, heard):
    """Both ends must exit by themselves, each having heard the other."""

    def run(command_a, command_b=None, keeps_pitch=True):
        port = free_port()
        a = end("a", *command_a, LOCAL, f"port={port}")
        b = end("b", *(command_b or command_a), LOCAL, f"peer=127.0.0.1:{port}")
        assert (a.wait(), b.wait()) == (0, 0), a.output + b.output
        for name, other in ("ab", "ba"):
            assert heard(name, other if keeps_pitch else None) >= 0.7
        return a.output, b.output

    return run


def test_every_example_is_listed_and_run():
    tests = "".join(path.read_text() for path in (ROOT / "tests/pipelines").glob("test_*.py"))
    index = (EXAMPLES / "README.md").read_text()
    for path in EXAMPLES.iterdir():
        if path.is_file() and not path.name.startswith(("README", "demo", ".")):
            assert f'"{path.name}"' in tests and f"({path.name})" in index


def test_intercom(converse):
    converse([EXAMPLES / "intercom.sh", KEY])


@pytest.mark.parametrize("host", ["127.0.0.1", pytest.param("::1", marks=needs_ipv6)])
def test_feed(end, heard, host):
    port = free_port()
    a = end("a", EXAMPLES / "feed.sh", "receive", host, port, KEY)
    b = end("b", EXAMPLES / "feed.sh", "send", host, port, KEY, f"address={host}")
    assert (a.wait(), b.wait()) == (0, 0), a.output + b.output
    assert heard("a", "b") >= 0.7


def test_multicast(end, heard):
    script = EXAMPLES / "multicast.sh"
    where = ["239.255.77.1", free_port(), KEY, "multicast-iface=lo", "multicast-ttl=0"]
    listeners = [end(name, script, "listen", *where) for name in "ab"]
    for listener in listeners:
        listener.wait_for("New clock")
    talker = end("b", script, "talk", *where)
    assert [process.wait() for process in (talker, *listeners)] == [0, 0, 0]
    assert heard("a", "b") >= 0.7 and heard("b", "b") >= 0.7


@pytest.mark.parametrize(
    "family", ["boat", "boatsrtp", "esp", "barepc", "secvoip", "e2voip", "tea", "block"]
)
def test_cipher(converse, family):
    output, _ = converse([EXAMPLES / "cipher.sh", family, KEY])
    assert ("weak" in output) == (family in ("secvoip", "e2voip", "tea", "block"))


def test_rtcp_goes_on_after_a_restart_and_ends_with_a_hang_up(end):
    ports = {"a": free_port(), "b": free_port()}

    def start_end(name, other, pitch):
        words = ["127.0.0.1", ports[other], "-vm", KEY, LOCAL, f"port={ports[name]}"]
        sound = {"MIC": LIVE.format(pitch), "SPEAKER": "level ! fakesink"}
        return end(name, EXAMPLES / "rtcp.sh", *words, **sound)

    a, b = start_end("a", "b", 400), start_end("b", "a", 600)
    for process in a, b:
        process.wait_for(r"level, .*rms=\(GValueArray\)< -\d\.")
        process.wait_for(r"GstBoatdec:\w+\.GstPad:src: caps = application/x-rtcp")
    b.kill()
    b = start_end("b", "a", "600 volume=0.1")
    a.wait_for(r"level, .*rms=\(GValueArray\)< -2[23]\.", 5)
    b.wait_for("level, ")
    b.interrupt()
    assert (b.wait(), a.wait()) == (0, 0)
    assert "GStreamer-WARNING" not in a.output


def test_video(end, heard, tmp_path):
    port = free_port()
    camera = "videotestsrc num-buffers=30 ! video/x-raw,width=160,height=120"
    screen = "video/x-raw,format=GRAY8 ! filesink location={}.gray"
    ends = [
        end(name, EXAMPLES / "video.sh", KEY, LOCAL, at, CAMERA=camera, SCREEN=screen.format(name))
        for name, at in (("a", f"port={port}"), ("b", f"peer=127.0.0.1:{port}"))
    ]
    assert [process.wait() for process in ends] == [0, 0]
    assert heard("a", "b") >= 0.7
    assert all((tmp_path / f"{name}.gray").stat().st_size >= 25 * 160 * 120 for name in "ab")


def test_nautilus(converse, tmp_path):
    (tmp_path / "words").write_text("twenty thousand leagues under the sea\n")
    output, _ = converse([EXAMPLES / "nautilus.sh", "words"], keeps_pitch=False)
    assert "keyed by a passphrase" in output


def test_pgpfone(converse):
    codes = [re.search("if it differs: (.+)", o)[1] for o in converse([EXAMPLES / "pgpfone.sh"])]
    assert codes[0] == codes[1]


def test_speak_freely(converse, securevoice, tmp_path):
    with open(tmp_path / "ring", "w") as ring:
        for name in ("Alice", "Bob"):
            securevoice("keygen", "--identity", name)
            print(securevoice("pubkey", name).stdout.strip(), name, file=ring)
    script = EXAMPLES / "speak-freely.sh"
    alice, bob = converse([script, "Alice", "ring"], [script, "Bob", "ring"])
    assert "secured with Bob" in alice and "secured with Alice" in bob


def test_talk_button_and_ring_lamp(start, tmp_path):
    port = free_port()
    call = [TOOL, "call", "--address", "127.0.0.1", "--spoken-code", "--json", "--sink", "fakesink"]
    call += ["--source", LIVE.format(400), "--no-echo-cancel"]
    desk = start(*call, "--port", port, "--control", "desk.sock")
    desk.wait_for("waiting")
    env = {**os.environ, "PATH": f"{TOOL.parent}:{os.environ['PATH']}"}
    words = [EXAMPLES / "talk-button.sh", "desk.sock", "/dev/stdout"]
    panel = start(*words, stdin=subprocess.PIPE, env=env)
    panel.wait_for("^0\n$")
    door = start(*call, f"127.0.0.1:{port}")
    panel.wait_for("^0\n1\n$")
    panel.type("1\n")
    panel.wait_for("^0\n1\n0\n$")
    door.wait_for(r'"level_out_db": -\d\.')
    panel.type("0\n")
    door.wait_for(r'"level_out_db": -\d\.(.*\n)+.*"level_out_db": -([6-9]\d|1\d\d)')


def test_c_calls_python(converse, tmp_path):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gstreamer-1.0"]).split()
    subprocess.run(["cc", EXAMPLES / "embed.c", "-o", tmp_path / "embed", *flags], check=True)
    with_key = ["sh", "-c", 'exec "$@" < call.key', "sh"]
    for output in converse([*with_key, "./embed"], [*with_key, EXAMPLES / "embed.py"]):
        assert "secured: Link secured" in output
        assert int(re.findall(r"received (\d+) packets", output)[-1]) >= 50
