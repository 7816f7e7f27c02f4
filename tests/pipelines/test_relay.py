"""Calls through `securevoice relay`, by real processes behind real routers."""

import pytest
from calls import needs_ipv6
from namespaces import missed, sequences, two_way
from phones import hears, status_when, tone
from processes import TOOL, free_port

RELAY = "relay=vps:5000 relay-key-file=relay.key"
DIRECT = "The direct path to (.*) is up"


@pytest.fixture(autouse=True)
def relay_key(securevoice):
    assert securevoice("keygen", "relay.key").returncode == 0


class Internet:
    def __init__(self, hosts):
        self.hosts, self.homes = hosts, 0
        self.net, self.vps = hosts.add_router("net"), hosts.add("vps")
        hosts.name(f"{hosts.uplink(self.vps, 'eth0', self.net, 1).strip('[]')} vps")
        self.start_relay()

    def start_relay(self):
        self.relay = self.hosts.tool(self.vps, "relay", "--port", 5000, "--key-file", "relay.key")
        self.relay.wait_for("relaying")

    def home(self, kind):
        """A host behind a new router of that kind."""
        self.homes += 1
        hosts, outside = self.hosts, 10 * self.homes
        self.router = hosts.add_router(f"router{outside}", kind)
        via = hosts.uplink(self.router, "wan", self.net, outside).strip("[]")
        if kind == "firewall":
            hosts.run(self.net, f"ip route add {hosts.prefix(outside + 1, 0)} via {via}")
        return self.behind_router(1)

    def behind_router(self, number):
        net = 10 * self.homes + number
        host = self.hosts.add(f"host{net}")
        self.hosts.uplink(host, "eth0", self.router, net)
        return host

    def call(self, studio, field):
        listener = self.hosts.launch(studio, two_way(f"{RELAY} listen-as=studio"))
        listener.wait_for("Joined the relay")
        caller = self.hosts.launch(field, two_way(f"{RELAY} peer=studio"))
        caller.wait_for("Link secured with relay/")
        return listener, caller


@pytest.mark.parametrize(
    "ipv6, one, other",
    [
        (False, "masquerade", "masquerade"),
        (False, "accepting", "accepting"),
        pytest.param(True, "firewall", "firewall", marks=needs_ipv6),
        pytest.param(True, "masquerade", "masquerade", marks=needs_ipv6),
    ],
)
def test_a_hole_is_punched_and_the_relay_may_die(hosts, ipv6, one, other):
    hosts.ipv6 = ipv6
    internet = Internet(hosts)
    ends = internet.call(internet.home(one), internet.home(other))
    for end in ends:
        end.wait_for(DIRECT)
    internet.relay.kill()
    assert [missed(end, 30) for end in ends] == [0, 0]


@pytest.mark.parametrize(
    "ipv6, one, other",
    [
        (False, "masquerade", "random"),
        (False, "random", "masquerade"),
        (False, "random", "random"),
        pytest.param(True, "random", "random", marks=needs_ipv6),
    ],
)
def test_the_relay_carries_what_cannot_be_punched(hosts, ipv6, one, other):
    hosts.ipv6 = ipv6
    internet = Internet(hosts)
    ends = internet.call(internet.home(one), internet.home(other))
    assert [missed(end, 30) for end in ends] == [0, 0]
    internet.relay.interrupt()
    assert internet.relay.wait() == 0
    assert int(internet.relay.wait_for(r"stopped.*calls 1  forwarded (\d+)")[1]) >= 60
    internet.start_relay()
    for end in ends:
        sequences(end, 10)
        assert end.output.count("Link secured with") == 1
        assert not end.find_all(DIRECT)


def test_two_behind_one_router_meet_there(hosts):
    internet = Internet(hosts)
    _, caller = internet.call(internet.home("random"), internet.behind_router(2))
    assert caller.wait_for(DIRECT)[1].startswith("198.18.11.2:")


def test_the_relay_takes_over_from_a_direct_path_and_a_listener_restarts(hosts):
    internet = Internet(hosts)
    studio = internet.home("masquerade")
    listener, caller = ends = internet.call(studio, internet.home("masquerade"))
    listener.wait_for(DIRECT)
    sequences(listener, 20)
    hosts.block(internet.net, 'iifname != "net1" oifname != "net1"')
    assert all(0 < missed(end, 30) < 50 for end in ends)
    listener.kill()
    sequences(hosts.launch(studio, two_way(f"{RELAY} listen-as=studio")), 10)
    caller.wait_for("Link secured with", 2)


def test_a_hub_serves_its_callers_through_it(hosts):
    internet = Internet(hosts)
    relay = ["--relay", "vps:5000", "--relay-key-file", "relay.key", "--json"]
    serve = ["hub", *relay, "--listen-as", "crew", "--key-file", "call.key"]
    hub = hosts.tool(internet.home("random"), *serve)
    call = ["call", "crew", *relay]
    callers = [
        hosts.tool(internet.home("random"), *call, "--key-file", "call.key", *tone(hertz))
        for hertz in (440, 660)
    ]
    for caller in callers:
        assert status_when(caller, hears)["peer"].startswith("relay/")
    status = status_when(hub, lambda status: sum(len(c["paths"]) for c in status["callers"]) == 2)
    assert all(caller["paths"][0]["relayed"] for caller in status["callers"])


def test_the_program_calls_and_names_each_trouble(start, securevoice, key_file):
    port = free_port()
    securevoice("keygen", "other.key")

    def end(key, *words, at=port):
        relay = ["--relay", f"127.0.0.1:{at}", "--relay-key-file", key, "--address", "127.0.0.1"]
        return start(TOOL, "call", "--json", "--key-file", key_file, *relay, *tone(), *words)

    serve = ["--address", "127.0.0.1", "--port", port, "--key-file", "relay.key", "--json"]
    relay = start(TOOL, "relay", *serve)
    listener = end("relay.key", "--listen-as", "Studio")
    caller = end("relay.key", "--peer", "studio")
    troubles = {
        "Nobody listens as 'studoi'": end("relay.key", "studoi"),
        "has another key": end("other.key", "--listen-as", "studio"),
        "No answer from the relay": end("relay.key", "--peer", "studio", at=free_port()),
    }
    for one in listener, caller:
        status_when(one, hears)
    status = status_when(caller, lambda status: len(status["paths"]) == 2)
    assert sorted(path["relayed"] for path in status["paths"]) == [False, True]
    for message, troubled in troubles.items():
        troubled.wait_for(message)
        assert [text for text in troubles if text in troubled.output] == [message]
    status_when(
        relay, lambda status: status["calls"] == status["names"] == 1 <= status["wrong_keys"]
    )


def test_it_runs_from_a_file_of_settings(start, tmp_path):
    settings = f"[relay]\r\naddress = 127.0.0.1\r\nport = {free_port()}\r\nkey-file = relay.key\r\n"
    (tmp_path / "relay.conf").write_text(settings, encoding="utf-8-sig")
    start(TOOL, "relay", "--config", "relay.conf", "--control", "control").wait_for("relaying")
    assert '"calls":0' in start(TOOL, "ctl", "control", "status").wait_for("{.*}")[0].replace(
        " ", ""
    )


def test_it_refuses_to_run_without_its_key(securevoice):
    without = securevoice("relay", "--address", "127.0.0.1", "--port", free_port())
    assert without.returncode == 2
    assert "needs --key-file" in without.stderr
    missing = securevoice(
        "relay", "--address", "127.0.0.1", "--port", free_port(), "--key-file", "x"
    )
    assert missing.returncode == 1
    assert "cannot use --key-file 'x'" in missing.stderr
