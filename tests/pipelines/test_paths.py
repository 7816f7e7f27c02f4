"""Calls over several paths, by real processes in network namespaces."""

import pytest
from calls import needs_ipv6
from namespaces import missed, sequences, two_way
from phones import status_when, tone

WITHOUT_RIGHTS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


def two_uplinks(hosts):
    net, van, studio = hosts.add_router("net"), hosts.add("van"), hosts.add("studio")
    hosts.uplink(van, "eth0", net, 1)
    hosts.uplink(van, "wwan0", net, 2)
    return net, van, studio, hosts.uplink(studio, "eth0", net, 3)


@pytest.mark.parametrize("ipv6", [False, pytest.param(True, marks=needs_ipv6)])
def test_no_packet_is_lost_when_one_uplink_dies_and_the_other_redials(hosts, ipv6):
    hosts.ipv6 = ipv6
    net, van, studio, address = two_uplinks(hosts)
    listener = hosts.launch(studio, two_way("port=5004"))
    listener.wait_for("Link waiting")
    caller = hosts.launch(
        van, two_way(f"peer={address}:5004 interfaces=eth0,wwan0"), *WITHOUT_RIGHTS
    )
    listener.wait_for("The path to .* is up")
    sequences(listener, 25)

    hosts.run(van, "ip link delete wwan0")
    hosts.uplink(van, "wwan0", net, 4)
    listener.wait_for(r"(moved to|path to) (198\.18\.4\.2|\[2001:db8:4::2)")
    sequences(listener, 10)
    hosts.block(net, 'iifname "net1"')
    caller.wait_for("WARNING.*The path to .* by eth0 is down")
    for end in listener, caller:
        assert missed(end, 25) == 0
        assert end.output.count("Link secured with") == 1
    assert len(caller.find_all("WARNING.*eth0")) == 1


def test_two_addresses_of_a_studio_with_two_lines(hosts):
    net, studio, home, _ = two_uplinks(hosts)
    hosts.name("198.18.1.2 fibre", "198.18.2.2 dsl")
    listener = hosts.launch(studio, two_way("port=5004 interfaces=eth0,wwan0"))
    listener.wait_for("Link waiting")
    caller = hosts.launch(home, two_way("'peer=\"fibre:5004, dsl:5004\"'"))
    listener.wait_for("The path to .* is up")
    sequences(listener, 25)
    hosts.run(net, "ip link set net1 down")
    caller.wait_for("The path to 198.18.1.2:5004 is down")
    assert missed(listener, 10) == missed(caller, 10) == 0


def test_failover_and_its_status(hosts):
    net, van, studio, address = two_uplinks(hosts)
    call = ["call", "--key-file", "call.key", "--json", *tone()]
    listener = hosts.tool(studio, *call, "--port", 5004)
    ways = ["--interfaces", "eth0,wwan0", "--multipath", "failover"]
    caller = hosts.tool(van, *call, f"{address}:5004", *ways)

    def shows(**states):
        return lambda status: {p["interface"]: p["state"] for p in status["paths"]} == states

    status = status_when(caller, shows(eth0="active", wwan0="standby"))
    assert all(path["rtt_ms"] > 0 and path["loss_percent"] == 0 for path in status["paths"])
    hosts.block(net, 'oifname "net1"')
    status = status_when(caller, shows(eth0="down", wwan0="active"))
    assert [path["rtt_ms"] for path in status["paths"] if path["state"] == "down"] == [None]
    for end in listener, caller:
        assert status_when(end, lambda _: True, status["time"])["lost"] <= 25


def test_a_thin_uplink_rests_and_the_rate_stays(hosts):
    _, van, studio, address = two_uplinks(hosts)
    hosts.run(van, "tc qdisc add dev wwan0 root tbf rate 20kbit burst 1600 limit 30000")
    call = ["call", "--key-file", "call.key", "--json", *tone()]
    hosts.tool(studio, *call, "--port", 5004)
    caller = hosts.tool(van, *call, f"{address}:5004", "--interfaces", "eth0,wwan0")
    rests = status_when(caller, lambda status: "congested" in [p["state"] for p in status["paths"]])
    assert {path["interface"]: path["state"] for path in rests["paths"]}["eth0"] == "active"
    status_when(caller, lambda status: status["bitrate"] == 32000, rests["time"])


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ("peer=a:1,b:1,c:1 interfaces=eth0,wwan0", "would make 6 paths, and a call has at most 4"),
        ("peer=a:1,,b:1", "Cannot use peer '': it has no port"),
        ("peer=a:1 interfaces=eth0,eth0", "one stands twice"),
        ("peer=a:1 interfaces=eth0/wwan0", "not a list of names"),
        ("peer=a:1 interfaces=eth0 address=127.0.0.1", "both say where to listen"),
        ("peer=a:1 interfaces=eth0 handshake-transport=tcp", "handshake-transport=tcp"),
        ("peer=a:1,b:1 broadcast=true", "A broadcast goes to one address"),
        ("listen-as=studio", "listen-as is a name at a relay"),
        ("listen-as=studio relay=vps:1", "relay needs relay-key-file"),
        ("listen-as=studio relay=vps:1 relay-key-file=call.key", "the relay could listen"),
        (
            "listen-as=studio relay=vps relay-key-file=r.key",
            "Cannot use relay 'vps': it has no port",
        ),
        ("listen-as=a:b relay=vps:1 relay-key-file=r.key", "no colon"),
        ("peer=studio:5004 relay=vps:1 relay-key-file=r.key", "peer=NAME, without a port"),
        ("peer=studio:5004 relay-key-file=r.key", "relay-key-file is set, but relay is not"),
    ],
)
def test_a_mistake_is_named_at_once(launch, securevoice, key_file, settings, complaint):
    securevoice("keygen", "r.key")
    end = launch(f"boatchannel key-file={key_file} {settings}")
    assert end.wait() != 0
    assert complaint in end.output
