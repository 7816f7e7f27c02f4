"""The simulation's checks can fail: each of these faults, built into the link, breaks its own."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SECUREVOICE_BUILD", ROOT / "build")).resolve()

CALL = {
    "counter stands still": (
        "link/stream/sender.c",
        "sender->counter++,",
        "sender->counter += serial % 7 != 6,",
        "key and nonce pair was used twice",
    ),
    "no replay window": (
        "link/stream/receiver.c",
        "sv_replay_mark(&live->window, label.index);",
        "",
        "came out twice",
    ),
    "tag ignored": (
        "ciphers/boat.c",
        "crypto_verify_16(expected, body + size) == 0",
        "true",
        "did not go in",
    ),
    "nothing encrypted": (
        "ciphers/boat.c",
        "gcm_aes256_encrypt(&state->gcm, packet->size, body, body);",
        "",
        "left in the clear",
    ),
    "keys kept": (
        "link/stream/receiver.c",
        "now + SV_KEY_GRACE",
        "now + 2 * SV_KEY_GRACE",
        "not wiped on time",
    ),
    "no redial while a link stands": (
        "link/peer/peer.c",
        "!sv_peer_is_alive(peer, now)",
        "!peer->session",
        "not back within 1 s",
    ),
}

LINE = {
    "silence frees the line": (
        "link/endpoint/admission.c",
        "claim == SV_CLAIM_OPEN && ",
        "",
        "the line was another's",
    ),
    "revocation spares a standing call": (
        "link/endpoint/endpoint.c",
        "sv_peer_dismiss(peer, SV_CAUSE_REVOKED, now);",
        ";",
        "its key was revoked",
    ),
}

HUB = {
    "a kick is forgotten": (
        "link/endpoint/endpoint.c",
        "sv_roster_bar(&endpoint->roster, peer->session->greeting.instance);",
        "",
        "it was kicked",
    ),
    "one caller too many": (
        "link/endpoint/admission.c",
        "roster->peers->len <",
        "roster->peers->len <=",
        "the hub was full",
    ),
}

BROADCAST = {
    "no way back to a sender": (
        "link/broadcast/listener.c",
        "bool followed = source && source == listener->source;",
        "bool followed = source && source == listener->source; if (source && !followed) return 0;",
        "not back within 1 s",
    ),
    "a new salt wins at once": (
        "link/broadcast/listener.c",
        "now - listener->streams->last_heard >= SILENCE_LIMIT",
        "true",
        "displaced a live sender",
    ),
    "a wiped window leaves no floor": (
        "link/stream/receiver.c",
        "live->used && receiver->authenticates",
        "false",
        "came out twice",
    ),
}

WAYS = {
    "a doubted path is trusted": (
        "link/path/choice.c",
        "!sv_path_rests(path) && !path->doubted;",
        "!sv_path_rests(path);",
        "though a path was left",
    ),
    "the relay mixes up its ends": (
        "link/relay/server.c",
        "from->id, &to->route, size);",
        "from->id, &from->route, size);",
        "not back within 2 s",
    ),
}

STORIES = {"call": CALL, "line": LINE, "hub": HUB, "broadcast": BROADCAST, "ways": WAYS}
MUTANTS = {name: (story, *row) for story, rows in STORIES.items() for name, row in rows.items()}


def build_mutant(source, good, bad, folder):
    """An object file in front of the libraries takes the place of their own."""
    text = (ROOT / "gst" / source).read_text()
    assert text.count(good) == 1
    (folder / "mutant.c").write_text(text.replace(good, bad))
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    entry = next(entry for entry in commands if entry["file"].endswith(f"gst/{source}"))
    words = shlex.split(entry["command"])
    flags = words[: words.index("-MD")]
    output = ["-w", "-o", folder / "mutant.o", "-c", folder / "mutant.c"]
    subprocess.run([*flags, *output], cwd=BUILD, check=True)
    steps = subprocess.check_output(["ninja", "-t", "commands", "tests/sim/sim-days"], cwd=BUILD)
    link = shlex.split(steps.decode().splitlines()[-1])
    at = link.index("-o") + 1
    link[at : at + 1] = [folder / "sim-days", folder / "mutant.o"]
    subprocess.run(link, cwd=BUILD, check=True)
    return folder / "sim-days"


@pytest.mark.parametrize("name", MUTANTS)
def test_the_simulation_notices(name, tmp_path):
    story, source, good, bad, complaint = MUTANTS[name]
    program = [build_mutant(source, good, bad, tmp_path), "--story", story]
    run = subprocess.run([*program, "0", "120", "2"], capture_output=True, text=True, timeout=300)
    assert run.returncode == 1
    assert complaint in run.stderr
    seed = run.stderr.split("Seed ")[1].split()[0]
    again = subprocess.run([*program, seed, "1", "2"], capture_output=True, text=True, timeout=300)
    assert again.stderr == run.stderr
