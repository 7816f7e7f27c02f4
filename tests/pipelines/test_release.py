"""The released build calls this one, and is called by it."""

import pytest
from calls import Relay
from phones import hears, status_when, tone
from processes import TOOL, free_port
from sounds import seconds_of_tone, write_tone


def keys(start, tool, tmp_path, keying):
    """Each end's options. The release makes the files, as it did for its users."""

    def run(*words):
        process = start(tool, *words)
        assert process.wait() == 0
        return process.output.strip()

    if keying == "key":
        run("keygen", "key")
        return [["--key-file", "key"]] * 2
    if keying == "passphrase":
        (tmp_path / "words").write_text("correct horse battery\n")
        return [["--passphrase-file", "words"]] * 2
    for name in "ab":
        run("keygen", "--identity", name)
        (tmp_path / f"{name}.pub").write_text(f"{run('pubkey', name)} {name}\n")
    return [["--identity-file", a, "--authorized-file", f"{b}.pub"] for a, b in ("ab", "ba")]


@pytest.mark.parametrize("old", ["listener", "caller"])
@pytest.mark.parametrize(
    "keying, codec", [("key", "opus"), ("passphrase", "pcmu"), ("identity", "wavelet")]
)
def test_each_end_hears_the_other(start, released, tmp_path, old, keying, codec):
    port = free_port()
    ends = {"listener": ("--port", port, 440), "caller": ("--peer", f"127.0.0.1:{port}", 660)}
    secrets, running = keys(start, released.tool, tmp_path, keying), []
    for (name, (*place, hertz)), secret in zip(ends.items(), secrets, strict=True):
        write_tone(tmp_path / f"{name}-says.wav", 1.5, hertz)
        words = ["call", "--address", "127.0.0.1", *place, *secret, "--codec", codec]
        words += ["--play", f"{name}-says.wav", "--record", f"{name}-hears.wav"]
        running.append(start(released.tool if name == old else TOOL, *words))
    assert [end.wait() for end in running] == [0, 0], [end.output for end in running]
    assert seconds_of_tone(tmp_path / "listener-hears.wav", 660) >= 1.2
    assert seconds_of_tone(tmp_path / "caller-hears.wav", 440) >= 1.2


def test_a_caller_with_two_addresses_moves_to_the_other(start, released, key_file):
    port, dead = free_port(), []
    call = ["call", "--address", "127.0.0.1", "--key-file", key_file, "--json", *tone()]
    start(released.tool, *call, "--port", port)

    def way(number):
        return Relay(port, lambda datagram, _: None if number in dead else datagram)

    with way(0) as first, way(1) as second:
        peers = [f"127.0.0.1:{relay.port}" for relay in (first, second)]
        caller = start(TOOL, *call, "--peer", ",".join(peers))
        status = status_when(caller, hears)
        assert status["paths"] == []
        dead.append(peers.index(status["peer"]))
        status_when(caller, lambda now: now["peer"] == peers[1 - dead[0]] and hears(now))
