"""The post-quantum exchange, in a build on a libsodium that has it, beside builds that do not."""

import base64
import os
import struct
import subprocess

import pytest
from calls import Ear, ends, two_way
from processes import BUILD, ROOT, free_port
from release import Release, run
from test_second_implementation import (
    ACK,
    INSTALL,
    SEALED,
    TO_INITIATOR,
    Peer,
    cipher,
    expand,
    extract,
    text,
)

OFFERS_IT, PIECE, BLOCK = 1 << 4, 0x40, 32
PUBLIC_KEY_HEADER = bytes.fromhex("308204b2300b0609608648016503040402038204a100")
KEY = "key-file=call.key"
without_it = pytest.mark.skipif(
    "HAVE_ML_KEM 1" in (BUILD / "gst/config.h").read_text(), reason="this build has ML-KEM"
)


@pytest.fixture(scope="module")
def prefix():
    found = run(ROOT / "tests/sodium.sh").decode().strip()
    if not found:
        pytest.skip("there is no micromamba to fetch a libsodium with ML-KEM")
    return found


@pytest.fixture(scope="module")
def quantum(prefix):
    """Built and installed as the install page says."""
    folder = BUILD / "post-quantum"
    installed = folder / "installed"
    options = [f"-Dpkg_config_path={prefix}/lib/pkgconfig", "-Dpost-quantum=enabled"]
    options += [f"-Dc_link_args=-Wl,-rpath,{prefix}/lib", "-Dtests=disabled", "--buildtype=plain"]
    if not (folder / "build.ninja").exists():
        run("meson", "setup", folder, ROOT, "--prefix", installed, "--libdir", "lib", *options)
    run("meson", "install", "-C", folder)
    places = {"GST_PLUGIN_PATH": "lib/gstreamer-1.0", "GST_REGISTRY": "registry.bin"}
    env = {**os.environ, **{name: str(installed / place) for name, place in places.items()}}
    run("gst-inspect-1.0", "securevoice", env=env)
    return Release(installed / "bin/securevoice", env)


@pytest.mark.parametrize(
    "settings", [KEY, f"{KEY} masquerade=true", f"{KEY} handshake-transport=tcp"]
)
def test_two_ends_use_it_unasked_and_say_so(launch, quantum, key_file, settings):
    ears = Ear(), Ear()
    for end, line in enumerate(ends(settings, settings)):
        process = launch(two_way(line, ears[end], end + 1), "-m", env=quantum.env)
    process.wait_for("keyed by a key file, post-quantum")
    process.wait_for(r"post-quantum=\(boolean\)true")
    ears[0].hear(3, 2)
    ears[1].hear(3, 1)


def test_callers_use_it_with_a_hub_behind_a_relay(start, launch, quantum, securevoice, key_file):
    securevoice("keygen", "relay.key")
    port, ears = free_port(), (Ear(), Ear())
    start(quantum.tool, *f"relay --address 127.0.0.1 --port {port} --key-file relay.key".split())
    common = f"address=127.0.0.1 relay=127.0.0.1:{port} relay-key-file=relay.key {KEY}"
    common += " post-quantum=required"
    launch(f"securehub {common} listen-as=crew", env=quantum.env)
    for ear in ears:
        caller = launch(two_way(f"{common} peer=crew", ear), env=quantum.env)
        caller.wait_for("Link secured with relay/.*post-quantum")
        ear.hear(3)


def test_the_program_says_that_it_has_it_and_uses_it(start, quantum, key_file):
    assert "post-quantum" in run(quantum.tool, "--version").decode()
    port, common = free_port(), "call --address 127.0.0.1 --key-file call.key --record /dev/null"
    for place in f"--port {port}", f"--peer 127.0.0.1:{port} --json":
        phone = start(quantum.tool, *f"{common} {place}".split())
    phone.wait_for('"post_quantum": ?true')


@pytest.mark.parametrize("old", [0, 1])
def test_the_released_build_is_talked_to_without_it(launch, quantum, released, key_file, old):
    ears, running = (Ear(), Ear()), []
    for end, line in enumerate(ends(KEY, KEY)):
        build = released if end == old else quantum
        running.append(launch(two_way(line, ears[end], end + 1), env=build.env))
    ears[0].hear(3, 2)
    ears[1].hear(3, 1)
    running[1 - old].wait_for(r"keyed by a key file\.")


@without_it
@pytest.mark.parametrize("strict", [0, 1])
def test_required_refuses_a_build_without_it_and_both_say_why(launch, quantum, key_file, strict):
    ear, lines = Ear(), ends(KEY, KEY)
    refusing = launch(two_way(f"{lines[strict]} post-quantum=required", ear), env=quantum.env)
    refused = launch(two_way(lines[1 - strict], ear))
    refusing.wait_for("offers no post-quantum exchange, and this end has post-quantum=required")
    refused.wait_for("demands a post-quantum exchange, and this build has none.*libsodium 1.0.22")
    assert ear.drain() == [] and "secured" not in refusing.output + refused.output


@without_it
def test_required_fails_at_once_in_a_build_without_it(launch, key_file):
    process = launch(f"boatchannel {ends(KEY, KEY)[0]} post-quantum=required fakesink")
    assert process.wait() != 0 and "libsodium 1.0.22" in process.output


def test_a_peer_with_openssls_ml_kem_opens_the_media(launch, quantum, prefix, key_file, tmp_path):
    listening, calling = ends(KEY, "")
    launch(two_way(listening, Ear(), 77), env=quantum.env).wait_for("waiting for a caller")
    peer = Peer(int(calling.split(":")[1]), base64.b64decode(key_file.read_text()), OFFERS_IT)
    pieces = {}
    while sum(map(len, pieces.values())) < 1184:
        data = peer.socket.recv(2048)
        assert data[0] == SEALED, "media came before the exchange"
        message = peer.control(TO_INITIATOR).decrypt(bytes(4) + data[1:9], data[9:], b"")
        if message[0] == PIECE:
            pieces[message[1]] = message[3:]
    (tmp_path / "key").write_bytes(PUBLIC_KEY_HEADER + b"".join(map(pieces.get, sorted(pieces))))
    encapsulate = "pkeyutl -encap -pubin -keyform DER -inkey key -out ciphertext -secret secret"
    subprocess.run([f"{prefix}/bin/openssl", *encapsulate.split()], cwd=tmp_path, check=True)
    ciphertext = (tmp_path / "ciphertext").read_bytes()
    # Its first block is 0, which is what `send` puts after the type.
    peer.send(PIECE, bytes([len(ciphertext) // BLOCK]) + ciphertext)

    peer.receive(INSTALL)
    peer.send(ACK, struct.pack(">QB", 0, 0) + text(b""))
    classical = expand(peer.master, b"epoch 0", TO_INITIATOR + b"\0")
    secret = extract(classical, (tmp_path / "secret").read_bytes())
    packet = peer.receive(epoch=0)
    assert cipher(secret).decrypt(bytes(8) + packet[:4], packet[4:], b"")[11] == 77
