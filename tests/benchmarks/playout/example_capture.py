#!/usr/bin/python3
"""Writes the made-up call that docs/reference/playout.md plots to the pcap file given."""

import random
import struct
import sys
from collections.abc import Iterator

FRAME_MS = 20
SECONDS = 70
WORD = bytes([0xA0] * 20 + [0x20] * 20) * 4
PAUSE = bytes([0xFF] * 160)


def arrivals(chance: random.Random) -> Iterator[float]:
    """A calm path, with one long stall at 8 s and a short one every 1.5 s from 20 s to 38 s."""
    stalls = [(8000, 700), *((at, chance.randint(90, 140)) for at in range(20000, 38000, 1500))]
    for sent in range(0, SECONDS * 1000, FRAME_MS):
        held = [start + length for start, length in stalls if start <= sent < start + length]
        yield max([sent + chance.uniform(0, 8), *held])


def record(index: int, arrival_ms: float) -> bytes:
    payload = WORD if index % 65 < 45 else PAUSE
    rtp = struct.pack("!BBHII", 0x80, 0, index, index * len(payload), 1) + payload
    udp = struct.pack("!4H", 5004, 5004, 8 + len(rtp), 0) + rtp
    addresses = bytes([192, 0, 2, 1, 192, 0, 2, 2])
    ip = struct.pack("!BxH4xBB2x", 0x45, 20 + len(udp), 64, 17) + addresses + udp
    return struct.pack("<4I", *divmod(round(arrival_ms * 1000), 10**6), len(ip), len(ip)) + ip


def main() -> None:
    raw_ip = 101
    packets = sorted((ms, index) for index, ms in enumerate(arrivals(random.Random(1))))
    with open(sys.argv[1], "wb") as file:
        file.write(struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, raw_ip))
        file.writelines(record(index, ms) for ms, index in packets)


if __name__ == "__main__":
    main()
