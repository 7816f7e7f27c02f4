"""A throw-away copy of this machine. What is written there stays in memory, and its network leads
nowhere. Every host that the guides name is this one machine."""

import contextlib
import os
import re
import signal
import subprocess

import pytest
from processes import Process

HOSTS = "studio hub vps door transmitter reporter desk fibre.example dsl.example"
SET_UP = f"""
mount -t tmpfs layers layers
cd layers
mkdir upper work root
mount -t overlay root -o lowerdir=/,upperdir=upper,workdir=work root
mount -t proc proc root/proc
mount -t tmpfs run root/run
mount -t tmpfs dev root/dev
mkdir -m 1777 root/dev/shm
cp -a /dev/null /dev/zero /dev/full /dev/urandom /dev/fd /dev/std??? /dev/stdin root/dev
rm -f root/etc/hosts
printf '127.0.0.1 localhost\\n192.0.2.1 {HOSTS}\\n' > root/etc/hosts
ip link set lo up
ip link add eth0 type veth peer name wwan0
ip address add 192.0.2.1/24 dev eth0
ip address add 192.0.2.2/24 dev wwan0
for device in eth0 wwan0; do
  ip link set $device up
  echo 1 > /proc/sys/net/ipv4/conf/$device/accept_local
  echo 0 > /proc/sys/net/ipv4/conf/$device/rp_filter
done
ip route add default dev eth0
echo ready
exec cat
"""


class Machine:
    """Commands run as root, in `folder`, which is the same there and here."""

    def __init__(self, scratch):
        if os.geteuid() != 0:
            pytest.skip("a throw-away root needs root")
        self.folder, self.root = scratch / "home", scratch / "layers/root"
        self.env = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"}
        self.env |= {"HOME": str(self.folder), "G_DEBUG": "fatal-criticals"}
        self.started = []
        for folder in self.folder, self.root.parent:
            folder.mkdir()
        unshare = ["unshare", "--mount", "--net", "sh", "-ec", SET_UP]
        self.holder = Process(unshare, cwd=scratch, stdin=subprocess.PIPE)
        self.enter = ["nsenter", f"--target={self.holder.popen.pid}", "--mount", "--net"]
        if self.holder.wait_for(r"ready|mount: |unshare: ")[0] != "ready":
            self.holder.kill()
            pytest.skip(f"cannot make a throw-away root: {self.holder.output}")
        self.share(self.folder)

    def share(self, folder, mode="rw"):
        bind = ["mount", "--bind", "-o", f"{mode},X-mount.mkdir", folder, f"{self.root}{folder}"]
        subprocess.run([*self.enter, *bind], check=True)

    def start(self, command):
        inside = ["chroot", self.root, "env", "-C", self.folder, "stdbuf", "-oL", "bash", "-ec"]
        words = [*self.enter, *inside, command]
        self.started.append(Process(words, env=self.env, start_new_session=True))
        return self.started[-1]

    def run(self, command):
        process = self.start(command)
        assert process.wait(120) == 0, f"{command}\n{process.output}"
        return process.output

    def start_unit(self, name):
        """Runs its ExecStart as its user, with its folders. The sandbox is not made."""
        template, instance = name.removesuffix(".service").split("@")
        found = f"find /usr/lib/systemd /usr/local/lib -name {template}@.service"
        unit = self.run(f'cat "$({found} | head -n 1)"').replace("%i", instance)
        settings = dict(re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE))
        user = settings["User"]
        for kind, place in ("Runtime", "/run"), ("State", "/var/lib"), ("Cache", "/var/cache"):
            self.run(f"install -d -o {user} {place}/{settings[f'{kind}Directory']}")
        as_user = f"setpriv --reuid {user} --regid {user} --clear-groups"
        return self.start(f"cd /; {settings['Environment']} exec {as_user} {settings['ExecStart']}")

    def stop(self, process, number=signal.SIGINT):
        """As Ctrl-C does."""
        if process.popen.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.popen.pid, number)
        return process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            self.stop(process, signal.SIGKILL)
        self.holder.kill()
