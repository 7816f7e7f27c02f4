"""Every way of keying, from files as users make them, in two-way calls on one port."""

import os
import re
import resource
import subprocess
import time
from pathlib import Path

import pytest
from calls import Ear, ends, two_way
from processes import TOOL

NAMES = "alice", "bob", "mallory"


def openssl(folder, line):
    subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def rsa(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rsa")
    (folder / "password").write_text("open sesame\n")
    openssl(folder, "genrsa -out alice.pem 2048")
    openssl(folder, "genrsa -aes256 -passout file:password -out bob.pem 3072")
    openssl(folder, "genrsa -traditional -out mallory.pem 2048")
    openssl(folder, "genrsa -out short.pem 1024")
    openssl(folder, "rsa -in alice.pem -traditional -aes128 -passout file:password -out old.pem")
    openssl(folder, "pkcs8 -topk8 -scrypt -in alice.pem -passout file:password -out scrypt.pem")
    openssl(folder, "rsa -in alice.pem -RSAPublicKey_out -out alice.pub")
    openssl(folder, "rsa -in bob.pem -passin file:password -pubout -out bob.pub")
    openssl(folder, "rsa -in short.pem -pubout -out short.pub")
    return folder


def list_of(name):
    return "mallorys" if name == "mallory" else "authorized"


@pytest.fixture
def identities(tmp_path, securevoice):
    for name in NAMES:
        securevoice("keygen", "--identity", f"{name}.id")
    lines = [f"{securevoice('pubkey', f'{name}.id').stdout.strip()} {name}\n" for name in NAMES]
    (tmp_path / "authorized").write_text("# the studio\n\n" + "".join(lines[:2]))
    (tmp_path / "mallorys").write_text(lines[0])
    return [f"identity-file={name}.id authorized-file={list_of(name)}" for name in NAMES]


@pytest.fixture(params=["key", "passphrase", "identity", "rsa", "rsa-tcp", "spoken-code"])
def keys(request, tmp_path, securevoice):
    """The settings of a listener, of its caller, and of a caller that is not let in."""
    if request.param == "key":
        for name in "right", "wrong":
            securevoice("keygen", name)
        return [f"key-file={name}" for name in ("right", "right", "wrong")]
    if request.param == "passphrase":
        (tmp_path / "alice").write_text("caf\u00e9 horse battery\n")
        (tmp_path / "bob").write_bytes("cafe\u0301 horse battery\r\n".encode("utf-16"))
        (tmp_path / "mallory").write_text("cafe horse battery\n")
        return [f"passphrase-file={name}" for name in NAMES]
    if request.param.startswith("rsa"):
        folder = request.getfixturevalue("rsa")
        public = [(folder / f"{name}.pub").read_text() for name in NAMES[:2]]
        (tmp_path / "authorized").write_text("".join(public))
        (tmp_path / "mallorys").write_text(public[0])
        more = "handshake-transport=tcp" * request.param.endswith("tcp")
        return [
            f"identity-file={folder}/{name}.pem password-file={folder}/password "
            f"authorized-file={list_of(name)} {more}"
            for name in NAMES
        ]
    settings = request.getfixturevalue("identities")
    if request.param == "identity":
        return settings
    return [f"identity-file={name}.id spoken-code=true auto-answer=true" for name in NAMES]


def test_the_right_peer_talks_and_heals_and_a_wrong_one_hears_nothing(launch, keys):
    listening, calling = ends(keys[0], keys[1])
    ears = [Ear() for _ in range(3)]
    lines = [listening, calling, calling.replace(keys[1], keys[2])]
    running = [launch(two_way(lines[end], ears[end], end + 1)) for end in (0, 1)]
    ears[0].hear(3, 2)
    ears[1].hear(3, 1)
    intruder = launch(two_way(lines[2], ears[2], 9))
    running[0].wait_for("wrong key|wrong passphrase|not in the authorized file|not the peer")
    assert ears[2].drain() == []
    intruder.kill()
    for end in 1, 0:
        running[end].kill()
        ears[end].drain()
        running[end] = launch(two_way(lines[end], ears[end], end + 5))
        assert all(packet[11] != 9 for packet in ears[1 - end].hear(3) + ears[end].hear(3))
        ears[1 - end].hear(3, end + 5)


def test_the_peer_is_named_and_removing_its_line_revokes_it(launch, identities, tmp_path):
    (tmp_path / "own").write_text((tmp_path / "authorized").read_text())
    listening, calling = ends(identities[0], "identity-file=bob.id authorized-file=own")
    listener = launch(two_way(listening, Ear()))
    caller = launch(two_way(calling, Ear()))
    listener.wait_for("Link secured with bob at 127.0.0.1")
    caller.wait_for("Link secured with alice at 127.0.0.1")
    caller.kill()
    lines = (tmp_path / "authorized").read_text().splitlines(keepends=True)
    (tmp_path / "authorized").write_text("".join(lines[:-1]))
    launch(two_way(calling, Ear())).wait_for("this end's key is not in its authorized file")
    listener.wait_for(re.escape(f"its key ({lines[-1].split()[0]}) is not in the authorized"))
    (tmp_path / "authorized").write_text("".join(lines) + "oops\n")
    listener.wait_for("line 5: .*Until it is mended nobody is let in")
    (tmp_path / "authorized").write_text("".join(lines))
    listener.wait_for("Link secured with bob", 2)


def test_both_ends_show_the_same_spoken_code(launch):
    codes = [
        launch(two_way(settings, Ear()))
        for settings in ends("spoken-code=true", "spoken-code=true")
    ]
    first, second = (end.wait_for(r"differs: (\w+ \w+ \w+ \w+)\n")[1] for end in codes)
    assert first == second


def test_different_ways_of_keying_are_named(launch, key_file, identities):
    listening, calling = ends("key-file=call.key", identities[1])
    listener, caller = (launch(two_way(settings, Ear())) for settings in (listening, calling))
    listener.wait_for("keyed by an identity, and this end by a key file")
    caller.wait_for("keyed by a key file, and this end by an identity")


def test_blowfish_control_works_and_says_that_it_is_weak(launch, key_file):
    ear = Ear()
    settings = "key-file=call.key control-cipher=blowfish rekey-interval=100"
    for line in ends(settings, settings):
        launch(two_way(line, ear)).wait_for("blowfish is weak")
    ear.hear(40)


def test_a_public_key_that_cannot_be_written_is_a_failure(start, identities):
    process = start("sh", "-c", f"exec '{TOOL}' pubkey alice.id > /dev/full")
    assert process.wait() == 1 and "cannot write to standard output" in process.output


def test_pubkey_reads_every_form_that_openssl_writes(securevoice, rsa):
    password = f"--password-file={rsa}/password"
    assert securevoice("pubkey", password, rsa / "bob.pem").stdout == (rsa / "bob.pub").read_text()
    plain = securevoice("pubkey", rsa / "alice.pem").stdout
    assert securevoice("pubkey", password, rsa / "old.pem").stdout == plain != ""


MISTAKES = {
    "identity-file=RSA/short.pem authorized-file=RSA/bob.pub": "has 1024 bits, and must have from",
    "identity-file=RSA/alice.pem authorized-file=RSA/short.pub": "line 1: its RSA key has 1024",
    "identity-file=RSA/bob.pem authorized-file=RSA/alice.pub": "needs a password",
    "identity-file=RSA/bob.pem password-file=bob.id authorized-file=RSA/alice.pub": "does not open",
    "identity-file=RSA/scrypt.pem password-file=RSA/password authorized-file=RSA/bob.pub": "GnuTLS",
    "identity-file=RSA/alice.pub authorized-file=RSA/bob.pub": "holds a public key",
    "identity-file=RSA/alice.pem authorized-file=RSA/mallory.pem": "line 1: this is a private key",
    "identity-file=alice.id authorized-file=bob.id": "line 1: this is a private key",
    "identity-file=alice.id authorized-file=RSA/bob.pub": "keys of the same kind",
}


@pytest.mark.parametrize("settings", MISTAKES)
def test_a_mistake_has_its_own_sentence(launch, identities, rsa, settings):
    process = launch(f"boatchannel {ends(settings.replace('RSA', str(rsa)), '')[0]} fakesink")
    assert process.wait() != 0
    assert re.search(f"ERROR.*{MISTAKES[settings]}", process.output)


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("keys", ["rsa-tcp"], indirect=True)
def test_a_listener_that_ran_out_of_descriptors_takes_calls_again(launch, keys):
    ears = Ear(), Ear()
    listening, calling = ends(keys[0], keys[1])
    listener = launch(two_way(listening, ears[0]))
    listener.wait_for("Link waiting")
    pid, files = listener.popen.pid, resource.RLIMIT_NOFILE
    limits = resource.prlimit(pid, files)
    resource.prlimit(pid, files, (3, limits[1]))
    began, used = time.monotonic(), processor_seconds(pid)
    launch(two_way(calling, ears[1], 2)).wait_for("No answer")
    # A thread that spins on the connection that it cannot accept takes all that it can get.
    assert processor_seconds(pid) - used < (time.monotonic() - began) / 2
    resource.prlimit(pid, files, limits)
    ears[0].hear(3, 2)
