"""A cipher pair in gst-launch, with the test as the network between its two elements."""

import random
import shlex
import socket
import struct
import subprocess
import time

import pytest
from processes import PATIENCE_S, free_port

PCMU = "application/x-rtp,media=audio,clock-rate=8000,encoding-name=PCMU,payload=0"
SSRC = 0x1234ABCD
LONGEST_PROBE = 500


def need_element(name):
    if subprocess.run(["gst-inspect-1.0", "--exists", name]).returncode != 0:
        pytest.skip(f"{name} is not installed")


def read_key_log(path):
    """The sender's lines, as dictionaries."""
    lines = [shlex.split(line) for line in path.read_text().split("\n")[:-1]]
    return [dict(w.split("=", 1) for w in line[2:]) for line in lines if line[1] == "send"]


def listener():
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sock.bind(("127.0.0.1", 0))
    sock.settimeout(PATIENCE_S)
    return sock


class Rig:
    """`suite` is as in the key log: "tea mode=cbc". `sent` has every (plain, sealed) so far."""

    def __init__(self, launch, key_file, suite, stream=0, rekey_ms=100, caps=PCMU):
        name, _, settings = suite.partition(" ")
        self.key_log = key_file.with_name("keys.log")
        self.from_encoder, self.from_decoder = listener(), listener()
        control, self._encoder_port, self._decoder_port = (free_port() for _ in range(3))
        channel = f"boatchannel address=127.0.0.1 key-file={key_file} rekey-interval={rekey_ms}"
        channel += " repair=off"  # The test chooses what arrives.
        source, sink = "udpsrc address=127.0.0.1", "udpsink host=127.0.0.1 sync=false async=false"
        self.process = launch(
            f"{channel} name=a peer=127.0.0.1:{control} key-log-file={self.key_log} "
            f"{channel} name=b port={control} "
            f"{source} port={self._encoder_port} caps={caps} "
            f"! {name}enc channel=a stream={stream} {settings} "
            f"! {sink} port={self.from_encoder.getsockname()[1]} "
            f"{source} port={self._decoder_port} "
            f"! {name}dec channel=b stream={stream} {settings} "
            f"! {sink} port={self.from_decoder.getsockname()[1]}"
        )
        self.sequence = 1000
        self.sent = []
        self._random = random.Random(1)
        self._wait_for_link()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.from_encoder.close()
        self.from_decoder.close()

    def _wait_for_link(self):
        """Probes until one has come through both elements, and then clears the way."""
        self.from_encoder.settimeout(0.02)
        self.from_decoder.settimeout(0.02)
        deadline = time.monotonic() + PATIENCE_S
        while True:
            assert (
                time.monotonic() < deadline and self.process.popen.poll() is None
            ), self.process.output
            try:
                self.open(self._seal(self.rtp(0)))
                break
            except TimeoutError:
                pass
        self.from_encoder.settimeout(PATIENCE_S)
        self.from_decoder.settimeout(PATIENCE_S)
        last = self.rtp(LONGEST_PROBE)
        sealed = self._seal(last)
        while len(sealed) < LONGEST_PROBE:
            sealed = self.from_encoder.recv(65536)
        opened = self.open(sealed)
        while opened != last:
            opened = self.from_decoder.recv(65536)
        self.sent.append((last, sealed))

    def rtp(self, payload, csrcs=0, extension=False, padding=0):
        """The next packet. A number for `payload` is that many random bytes."""
        self.sequence += 1
        first = 0x80 | bool(padding) << 5 | extension << 4 | csrcs
        packet = struct.pack("!BBHII", first, 0, self.sequence % 65536, 160 * self.sequence, SSRC)
        packet += self._random.randbytes(4 * csrcs)
        packet += b"\xbe\xde\0\1\x10\xaa\0\0" if extension else b""
        packet += self._random.randbytes(payload) if isinstance(payload, int) else payload
        return packet + (bytes(padding - 1) + bytes([padding]) if padding else b"")

    def assorted(self):
        for size in (160, 160, 33, 0, 1, 7, 8, 15, 16, 17, 161, 192, 193, 1400, *[160] * 20):
            yield self.rtp(size)
        yield self.rtp(160, csrcs=3, extension=True)
        yield self.rtp(33, padding=7)
        yield self.rtp(0, csrcs=15, extension=True, padding=16)

    def to_encoder(self, packet):
        self.from_encoder.sendto(packet, ("127.0.0.1", self._encoder_port))

    def to_decoder(self, packet):
        self.from_decoder.sendto(packet, ("127.0.0.1", self._decoder_port))

    def _seal(self, plain):
        self.to_encoder(plain)
        return self.from_encoder.recv(65536)

    def seal(self, plain):
        self.sent.append((plain, self._seal(plain)))
        return self.sent[-1][1]

    def open(self, sealed):
        self.to_decoder(sealed)
        return self.from_decoder.recv(65536)

    def round_trip(self, plain):
        assert self.open(self.seal(plain)) == plain

    def talk_across_epochs(self):
        """Assorted packets, then steady ones for at least one whole epoch, then assorted again."""
        for plain in self.assorted():
            self.round_trip(plain)
        wanted, deadline = len(self.keys()) + 2, time.monotonic() + PATIENCE_S
        while len(self.keys()) < wanted:
            assert time.monotonic() < deadline, self.process.output
            self.round_trip(self.rtp(160))
            time.sleep(0.01)  # the pace of speech, and no wait for anything
        for plain in self.assorted():
            self.round_trip(plain)

    def keys(self):
        return read_key_log(self.key_log)
