"""Networks that change under a call or a broadcast, in network namespaces."""

import subprocess

import pytest
from calls import TALK, needs_ipv6
from namespaces import SHOW_SEQUENCE, sequences, two_way

BROADCAST = "boatchannel name=c broadcast=true key-file=call.key"
SEND = f"{TALK} ! boatenc ! c."
LISTEN = f"c. ! boatdec ! {SHOW_SEQUENCE}"


def test_a_call_crosses_a_nat_and_follows_the_caller(hosts):
    home, nat, studio = (hosts.add(name) for name in ("home", "nat", "studio"))
    hosts.wire(home, "192.0.2.2", nat, "inside")
    hosts.wire(studio, "198.51.100.2", nat, "outside")
    hosts.run(
        nat,
        "ip address add 192.0.2.1/24 dev inside",
        "ip address add 198.51.100.1/24 dev outside",
        "ip address add 198.51.100.9/24 dev outside",
        "echo 1 > /proc/sys/net/ipv4/ip_forward",
        "nft add table ip nat",
        "nft 'add chain ip nat out { type nat hook postrouting priority 100; }'",
        "nft add rule ip nat out ip saddr 192.0.2.2 snat to 198.51.100.1",
        "nft add rule ip nat out ip saddr 192.0.2.3 snat to 198.51.100.9",
    )
    hosts.run(home, "ip route add 198.51.100.0/24 via 192.0.2.1")
    listener = hosts.launch(studio, two_way("port=5004"))
    caller = hosts.launch(home, two_way("peer=198.51.100.2:5004"))
    listener.wait_for("Link secured with 198.51.100.1:")
    for end in listener, caller:
        sequences(end, 50)

    hosts.run(
        home,
        "echo 1 > /proc/sys/net/ipv4/conf/eth0/promote_secondaries",
        "ip address add 192.0.2.3/24 dev eth0",
        "ip address delete 192.0.2.2/24 dev eth0",
    )
    listener.wait_for("The peer has moved to 198.51.100.9:")
    for end in listener, caller:
        heard = sequences(end, 50)
        # Counted in packets of 20 ms, so that a slow machine does not matter.
        assert heard[-1] - heard[0] + 1 - len(heard) < 25
        assert end.output.count("Link secured with") == 1


@pytest.mark.parametrize("group", ["239.1.2.3", pytest.param("[ff02::1:2:3]", marks=needs_ipv6)])
def test_multicast_reaches_three_listeners(hosts, group):
    switch = hosts.add("switch")
    hosts.run(switch, "ip link add lan type bridge mcast_snooping 0", "ip link set lan up")
    names = [hosts.add(f"host{number}") for number in range(4)]
    for number, name in enumerate(names):
        hosts.wire(name, f"192.0.2.{number + 1}", switch, f"port{number}")
        hosts.run(switch, f"ip link set port{number} master lan")
    channel = "boatchannel name=c broadcast=true key-file=call.key multicast-iface=eth0"
    sender = hosts.launch(names[0], f"{channel} peer={group}:5004 {TALK} ! boatenc ! c.")
    sender.wait_for("Broadcast secured")
    listen = f"{channel} address={group.strip('[]')} port=5004 c. ! boatdec ! {SHOW_SEQUENCE}"
    for listener in [hosts.launch(name, listen) for name in names[1:]]:
        listener.wait_for(r"Broadcast secured, from (192.0.2.1|\[fe80:)")
        heard = sequences(listener, 70)
        assert (heard[-1] - heard[0]) % 65536 + 1 == len(heard)


@pytest.mark.parametrize(
    "sender_s, listener_s",
    [
        ("peer=239.1.2.3:5004 multicast-iface=eth0", "address=239.1.2.3 multicast-iface=eth0"),
        ("peer=239.1.2.3:5004", "address=239.1.2.3"),
        pytest.param("peer=[ff02::1:2:3%eth0]:5004", "address=ff02::1:2:3%eth0", marks=needs_ipv6),
    ],
)
def test_a_broadcast_starts_before_its_network_and_outlasts_its_adapter(
    hosts, sender_s, listener_s
):
    mast, radio = hosts.add("mast"), hosts.add("radio")
    sender = hosts.launch(mast, f"{BROADCAST} {sender_s} {SEND}")
    listener = hosts.launch(radio, f"{BROADCAST} {listener_s} port=5004 {LISTEN}")
    for plugged in 1, 2:
        listener.wait_for("WARNING.*(no network interface 'eth0'|Cannot join the group)", plugged)
        hosts.wire(radio, "192.0.2.2", mast, "eth0")
        hosts.run(mast, "ip address add 192.0.2.1/24 dev eth0", "ip route add default dev eth0")
        hosts.run(radio, "ip route add default dev eth0")
        sequences(listener, 10)
        hosts.run(radio, "ip link delete eth0")
    assert sender.popen.poll() is None


@needs_ipv6
def test_a_call_on_link_local_addresses_outlasts_its_adapters(hosts):
    one, other = hosts.add("one"), hosts.add("other")
    listener = hosts.launch(one, two_way("address=fe80::1%eth0 port=5004"))
    caller = hosts.launch(other, two_way("peer=[fe80::1%eth0]:5004"))
    for plugged in 1, 2:
        listener.wait_for("no network interface 'eth0'", plugged)
        hosts.wire(other, "192.0.2.2", one, "eth0")
        hosts.run(one, "ip address add fe80::1/64 dev eth0")
        for end in listener, caller:
            sequences(end, 10)
        hosts.run(one, "ip link delete eth0")
    assert "Link lost" not in caller.output


@pytest.mark.parametrize("mode", ["broadcast", "call"])
def test_a_name_is_followed_to_its_new_address(hosts, mode):
    net, mast = hosts.add_router("net"), hosts.add("mast")
    hosts.uplink(mast, "eth0", net, 1)
    channel = BROADCAST if mode == "broadcast" else "boatchannel name=c key-file=call.key"
    sender = hosts.launch(mast, f"{channel} peer=studio:5004 {SEND}")
    sender.wait_for("Unknown host 'studio'")
    for number in 2, 3:
        studio = hosts.add(f"studio{number}")
        hosts.name(f"{hosts.uplink(studio, 'eth0', net, number)} studio")
        listener = hosts.launch(studio, f"{channel} port=5004 {LISTEN}")
        sequences(listener, 10)
        listener.kill()


@needs_ipv6
@pytest.mark.parametrize("media", ["pads", "udpsink"])
def test_lines_from_parts_reach_a_host_with_both_kinds_of_address(hosts, media):
    home, studio = hosts.add("home"), hosts.add("studio")
    hosts.name(f"{hosts.uplink(studio, 'eth0', home, 1)} studio", "2001:db8::2 studio")
    hosts.run(home, "ip address add 2001:db8::1/64 dev net1")
    hosts.run(studio, "ip address add 2001:db8::2/64 dev eth0")
    into, out_of = (
        ("c.", "c.")
        if media == "pads"
        else ("udpsink host=studio port=5006", "udpsrc address=:: port=5006")
    )
    channel = "boatchannel name=c key-file=call.key"
    listener = hosts.launch(studio, f"{channel} port=5004 {out_of} ! boatdec ! {SHOW_SEQUENCE}")
    hosts.launch(home, f"{channel} peer=studio:5004 {TALK} ! boatenc ! {into}")
    sequences(listener, 10)


def test_rsa_on_a_path_that_drops_fragments_names_the_cause(hosts, securevoice, tmp_path):
    for name in "home", "studio":
        subprocess.run(["openssl", "genrsa", "-out", tmp_path / f"{name}.pem", "2048"], check=True)
        public = securevoice("pubkey", f"{name}.pem")
        if public.returncode != 0:
            pytest.skip(public.stderr)
        (tmp_path / f"{name}.pub").write_text(public.stdout)
    home, studio = hosts.add("home"), hosts.add("studio")
    address = hosts.uplink(studio, "eth0", home, 1)
    drop = "type filter hook prerouting priority -500; ip frag-off & 0x3fff != 0 drop;"
    hosts.run(home, "ip link set net1 mtu 576")
    hosts.run(studio, f"nft 'table ip thin {{ chain in {{ {drop} }}; }}'")
    listen = "boatchannel name=c identity-file=studio.pem authorized-file=home.pub"
    call = "boatchannel name=c identity-file=home.pem authorized-file=studio.pub"
    hosts.launch(studio, f"{listen} port=5004 {LISTEN}")
    caller = hosts.launch(home, f"{call} peer={address}:5004 {SEND}")
    remedy = caller.wait_for("does not get through.*set (handshake-transport=tcp)")[1]
    listener = hosts.launch(studio, f"{listen} {remedy} port=5006 {LISTEN}")
    hosts.launch(home, f"{call} {remedy} peer={address}:5006 {SEND}")
    sequences(listener, 10)
