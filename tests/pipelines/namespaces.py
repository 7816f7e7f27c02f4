"""Hosts, routers and wires, in network namespaces that each test makes."""

import os
import shutil
import subprocess

import pytest
from calls import TALK
from processes import TOOL, launch_words

SHOW_SEQUENCE = "identity dump=true ! fakesink sync=false async=false"
SEQUENCE = r"00000000 \(0x\w+\): 80 \w\w (\w\w) (\w\w)"
OWN_NAMES = 'mount -B hosts /etc/hosts && mount -B nsswitch /etc/nsswitch.conf && exec "$@"'

ROUTER = """table inet router {{
  chain input {{ type filter hook input priority 0; {input} }}
  chain forward {{ type filter hook forward priority 0; iifname "wan" ct state new drop; }}
  chain out {{ type nat hook postrouting priority 100; {nat} }}
}}"""
DROP = 'iifname "wan" meta l4proto udp ct state new drop;'
ROUTERS = {
    "masquerade": {"input": DROP, "nat": 'oifname "wan" masquerade;'},
    "random": {"input": DROP, "nat": 'oifname "wan" masquerade fully-random;'},
    "accepting": {"input": "", "nat": 'oifname "wan" masquerade;'},
    "firewall": {"input": DROP, "nat": ""},
}


class Hosts:
    def __init__(self, start, folder):
        if os.geteuid() != 0 or not shutil.which("ip") or not shutil.which("nft"):
            pytest.skip("network namespaces need root, iproute2 and nftables")
        self.start, self.folder, self.names = start, folder, []
        self.ipv6 = False
        (folder / "nsswitch").write_text("hosts: files\npasswd: files\n")
        self.name()

    def close(self):
        for name in self.names:
            subprocess.run(["ip", "netns", "delete", name], check=True)

    def name(self, *lines):
        """What /etc/hosts holds on every host."""
        (self.folder / "hosts").write_text("\n".join(["127.0.0.1 localhost", *lines, ""]))

    def add(self, short):
        name = f"securevoice-{os.getpid()}-{short}"
        made = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True)
        if made.returncode != 0:
            pytest.skip(f"cannot make a network namespace: {made.stderr}")
        self.names.append(name)
        self.run(
            name,
            "ip link set lo up",
            "cd /proc/sys/net",
            "for all in ipv4/conf/*/rp_filter; do echo 2 > $all; done",
            "[ ! -d ipv6 ] || echo 0 > ipv6/conf/default/accept_dad",
        )
        return name

    def add_router(self, short, kind=None):
        """Of a `kind` from ROUTERS, whose outside is named wan; or one that lets all pass."""
        name = self.add(short)
        switch = "ipv6/conf/all/forwarding" if self.ipv6 else "ipv4/ip_forward"
        self.run(name, f"echo 1 > /proc/sys/net/{switch}")
        if kind:
            self.run(name, f"nft '{ROUTER.format(**ROUTERS[kind])}'")
        return name

    def run(self, host, *commands):
        subprocess.run(["ip", "netns", "exec", host, "sh", "-ec", "\n".join(commands)], check=True)

    def wire(self, host, address, other, other_side):
        self.run(
            host,
            f"ip link add eth0 type veth peer name {other_side} netns {other}",
            f"ip address add {address}/24 dev eth0",
            "ip link set eth0 up",
        )
        self.run(other, f"ip link set {other_side} up")

    def address(self, net, host):
        return f"2001:db8:{net}::{host}" if self.ipv6 else f"198.18.{net}.{host}"

    def prefix(self, net, host):
        return f"{self.address(net, host)}/{64 if self.ipv6 else 24}"

    def uplink(self, host, interface, router, net):
        """Wires `host` to `router` as a default route. Returns its address, as `peer` takes it."""
        self.run(
            host,
            f"ip link add {interface} type veth peer name net{net} netns {router}",
            f"ip address add {self.prefix(net, 2)} dev {interface}",
            f"ip link set {interface} up",
            f"ip route add default via {self.address(net, 1)} dev {interface} metric {net}",
        )
        self.run(
            router, f"ip address add {self.prefix(net, 1)} dev net{net}", f"ip link set net{net} up"
        )
        return f"[{self.address(net, 2)}]" if self.ipv6 else self.address(net, 2)

    def block(self, router, rule):
        """It drops what matches, without a word."""
        chain = f"chain block {{ type filter hook forward priority 0; {rule} drop; }};"
        self.run(router, f"nft 'table inet block {{ {chain} }}'")

    def unblock(self, router):
        self.run(router, "nft delete table inet block")

    def command(self, host, *words):
        inside = ["ip", "netns", "exec", host, "unshare", "--mount", "sh", "-c", OWN_NAMES, "-"]
        return self.start(*inside, "stdbuf", "-oL", *words)

    def launch(self, host, line, *before):
        return self.command(host, *before, *launch_words(line))

    def tool(self, host, *words):
        return self.command(host, TOOL, *words)


def two_way(channel):
    """Without repair, so that what is heard is what the paths delivered."""
    return (
        f"boatchannel name=c {channel} key-file=call.key repair=off "
        f"{TALK} seqnum-offset=0 ! boatenc ! c. c. ! boatdec ! {SHOW_SEQUENCE}"
    )


def sequences(process, more):
    """All that it has heard, once it has heard `more` from now."""
    process.wait_for(SEQUENCE, process.output.count("00000000 (0x") + more)
    return [int(high + low, 16) for high, low in process.find_all(SEQUENCE)]


def missed(process, more=50, after=10):
    """How many packets it has missed by then, which a slow machine does not change. The first few
    may come before their key, and the last may have been overtaken."""
    heard = sequences(process, more)
    assert len(set(heard)) == len(heard)
    return len(set(range(heard[after], max(heard) - 5)) - set(heard))
