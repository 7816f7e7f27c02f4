"""Under default settings, speech goes only to whom it was meant for."""

import os
import re
import subprocess

import pytest
from calls import TALK, Ear, Relay, ends, two_way
from processes import free_port

KEY = "key-file=call.key"
CREW = "studio", "alice", "carol"


@pytest.fixture
def public(securevoice):
    """Each one's public key. Its identity is in NAME.id."""
    for name in CREW:
        securevoice("keygen", "--identity", f"{name}.id")
    return {name: securevoice("pubkey", f"{name}.id").stdout.strip() for name in CREW}


@pytest.fixture
def as_member(public, tmp_path):
    """An end's settings, with an authorized file of its own that holds these lines."""

    def settings(name, *lines):
        (tmp_path / f"{name}.list").write_text("".join(f"{x.format(**public)}\n" for x in lines))
        return f"identity-file={name}.id authorized-file={name}.list"

    return settings


UNSEALED = {
    "no cipher": ("{talk} ! c.", "are not sealed.*boatenc"),
    "caps that lie": (
        "{talk} ! capssetter replace=true join=false caps=application/x-boat ! c.",
        "are not sealed",
    ),
    "a tee before the cipher": (
        "{talk} ! tee name=t ! queue ! boatenc ! fakesink async=false t. ! queue ! c.",
        "are not sealed",
    ),
    "what the peer said": ("c. ! boatdec ! c.", "are not sealed"),
    "another channel's cipher": (
        "boatchannel name=d address=127.0.0.1 peer=127.0.0.1:{spare} key-file=call.key "
        "boatchannel address=127.0.0.1 port={spare} key-file=call.key "
        "{talk} ! boatenc channel=d ! c.",
        "sealed for another channel",
    ),
}


@pytest.mark.parametrize("mistake", UNSEALED)
def test_a_channel_sends_nothing_that_it_has_not_sealed(launch, key_file, mistake):
    line, complaint = UNSEALED[mistake]
    listening, calling = ends(KEY, KEY)
    launch(two_way(listening, Ear())).wait_for("Link waiting")
    with Relay(int(re.search(r"port=(\d+)", listening)[1])) as path:
        line = line.format(talk=TALK, spare=free_port())
        caller = launch(f"boatchannel name=c peer=127.0.0.1:{path.port} {KEY} {line}")
        assert caller.wait() != 0
    assert re.search(f"ERROR.*{complaint}", caller.output), caller.output
    assert [data for forward, data in path.seen if forward and data[0] >= 0x40] == []


@pytest.mark.parametrize(
    "lines, settings, complaint",
    [
        (["{studio} Studio", "{carol} Carol"], "", "set callee.*'Studio', 'Carol'"),
        (["{studio}", "{carol}"], "", "set callee.*2 keys without a name"),
        (["{studio} Studio", "{carol}"], "", "set callee.*'Studio', and 1 key without"),
        (["{studio} Studio"], "callee=Stuido", "no key .* has that name. It holds 'Studio'"),
    ],
)
def test_a_caller_must_say_whom_it_calls(launch, as_member, lines, settings, complaint):
    calling = ends("", f"{as_member('alice', *lines)} {settings}")[1]
    caller = launch(two_way(calling, Ear()))
    assert caller.wait() != 0 and re.search(f"ERROR.*{complaint}", caller.output), caller.output


@pytest.mark.parametrize(
    "lines, settings",
    [
        (["{alice} Alice", "{studio} Studio"], ""),
        (["{carol} Studio", "{studio} Studio"], ""),
        (["{carol} Carol", "{studio} Main studio"], "callee='\"Main studio\"'"),
    ],
    ids=["its own key", "two keys of one name", "named"],
)
def test_a_caller_reaches_its_callee(launch, as_member, lines, settings):
    ear = Ear()
    listening, calling = ends(as_member("studio", "{alice}"), as_member("alice", *lines))
    launch(two_way(listening, ear))
    launch(two_way(f"{calling} {settings}", Ear(), 2))
    ear.hear(3, 2)


def test_another_of_the_crew_at_the_callees_address_hears_nothing(launch, as_member):
    ear, alice = Ear(), as_member("alice", "{studio} Studio", "{carol} Carol")
    listening, calling = ends("", f"{alice} callee=Studio")
    carol = launch(two_way(f"{listening} {as_member('carol', '{alice}')}", ear))
    caller = launch(two_way(calling, ear, 2))
    caller.wait_for("Carol answers there, and this end is calling Studio")
    carol.wait_for("not the one that it is calling")
    carol.kill()
    assert ear.drain() == []
    launch(two_way(f"{listening} {as_member('studio', '{alice}')}", ear))
    ear.hear(3, 2)


class Call:
    """Alice is talking to the studio, whose file lists Carol before her."""

    def __init__(self, launch, as_member, folder):
        self.ears, self.file = (Ear(), Ear()), folder / "studio.list"
        lines = ends(
            as_member("studio", "{carol} Carol", "{alice} Alice"), as_member("alice", "{studio}")
        )
        self.studio, self.alice = (launch(two_way(lines[end], self.ears[end])) for end in (0, 1))
        self.lines = self.file.read_text().splitlines(keepends=True)
        self.goes_on(3)

    def goes_on(self, packets):
        for ear in self.ears:
            ear.drain()
        for ear in self.ears:
            ear.hear(packets)


@pytest.fixture
def call(launch, as_member, tmp_path):
    return Call(launch, as_member, tmp_path)


@pytest.mark.parametrize("way", ["rewritten", "renamed", "emptied"])
def test_revocation_ends_a_standing_call(call, way):
    call.ears[1].drain()
    if way == "renamed":
        call.file.with_name("new").write_text(call.lines[0])
        os.replace(call.file.with_name("new"), call.file)
    else:
        call.file.write_text(call.lines[0] * (way == "rewritten"))
    call.studio.wait_for("Ended the call with Alice, whose key is no longer authorized")
    call.alice.wait_for("this end's key is no longer authorized there")
    call.alice.wait_for("not in its authorized file")
    # The studio's own packets are the clock, at 50 a second.
    assert len(call.ears[1].drain()) <= 100
    assert len(call.studio.find_all("Link secured")) == 1


@pytest.mark.parametrize("cut", [0, 1, 1.5], ids=["empty", "after a line", "inside a key"])
def test_a_file_caught_half_written_ends_no_call(call, cut):
    whole = "".join(call.lines)
    part = int(len(call.lines[0]) * cut)
    with call.file.open("w") as file:
        file.write(whole[:part])
        file.flush()
        call.goes_on(110)
        file.write(whole[part:])
    call.goes_on(70)
    assert len(call.studio.find_all("Link secured")) == 1 and "Ended" not in call.studio.output


def test_a_file_that_is_missing_or_bad_ends_no_call(call):
    call.file.unlink()
    call.studio.wait_for("Until it is mended nobody is let in")
    call.file.write_text("oops\n")
    call.goes_on(80)
    assert len(call.studio.find_all("Link secured")) == 1 and "Ended" not in call.studio.output


def test_a_caller_that_drops_its_callee_ends_the_call(call, public):
    call.file.with_name("alice.list").write_text(public["carol"])
    call.alice.wait_for("Ended the call with .*no longer authorized")
    call.studio.wait_for("this end's key is no longer authorized there")


def test_a_listener_under_a_spoken_code_says_how_to_answer_and_sends_nothing(launch):
    ears = Ear(), Ear()
    lines = ends("spoken-code=true", "spoken-code=true")
    listener = launch(two_way(f"{lines[0]} persistent=true", ears[0]))
    for ssrc in 2, 3:
        caller = launch(two_way(lines[1], ears[1], ssrc), "-e")
        listener.wait_for("sent nothing until it is answered: .*auto-answer=true", ssrc - 1)
        ears[0].hear(60, ssrc)
        caller.interrupt()
        caller.wait()
    assert ears[1].drain() == []


@pytest.mark.parametrize("cipher", ["boat", "esp"])
def test_sizes_on_the_wire_do_not_follow_the_sound(launch, key_file, cipher):
    ticks = "audiotestsrc is-live=true wave=ticks tick-interval=200000000 ! opusenc ! rtpopuspay"
    wire, ear, (listening, calling) = Ear(), Ear(), ends(KEY, KEY)
    launch(f"boatchannel name=c {listening} c. ! {cipher}dec ! {ear.sink}")
    launch(
        f"boatchannel name=c {calling} {ticks} ! {cipher}enc ! tee name=t ! queue ! c. "
        f"t. ! queue ! {wire.sink} async=false"
    )
    assert len(set(map(len, ear.hear(60)))) > 5
    assert len(set(map(len, wire.hear(60)[10:]))) <= 2


def test_the_debug_log_tells_the_story_of_a_call(launch, key_file, tmp_path):
    env = {
        **os.environ,
        "GST_DEBUG": "securevoice*:9,boat*:9,*playout:9",
        "GST_DEBUG_NO_COLOR": "1",
    }
    ear, (listening, calling) = Ear(), ends(f"{KEY} rekey-interval=100", KEY)
    heard = "voiceplayout ! fakesink async=false"
    listener = launch(
        f"boatchannel name=c {listening} c. ! boatdec ! {heard} {TALK} ! boatenc ! c.", env=env
    )
    caller = launch(two_way(calling, ear), env=env)
    ear.hear(25)
    port = re.search(r"port=(\d+)", listening)[1]
    subprocess.run(["bash", "-c", f"printf noise > /dev/udp/127.0.0.1/{port}"], check=True)
    for line in "dialling 127", "confirming to", "secured: handshake":
        caller.wait_for(f"securevoice-link .*{line}")
    for line in "answering a dial", "ends the round for epoch 2", "dropped 5 bytes from 127":
        listener.wait_for(f"securevoice-link .*{line}")
    listener.wait_for(r"(INFO|DEBUG|LOG) +\S*playout .*delay")
