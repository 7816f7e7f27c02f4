"""The size of an IPv4 packet with 40 bytes of voice under each ESP suite, and cIPsec's bandwidth
under loss, as Markdown tables.

    GST_PLUGIN_PATH=build/gst python3 tests/benchmarks/ciphers/esp_sizes.py

Sizes are those of the packets that a real pipeline writes, plus the outer headers.
"""

import secrets
import socket
import statistics
import subprocess
import tempfile
from pathlib import Path

IP, UDP = 20, 8
LINK_BITS, PACKETS_PER_SECOND = 128_000, 50
TAGS = {
    "des": 0,
    "3des": 0,
    "null-sha1": 12,
    "3des-sha1": 12,
    "aes-256-gcm": 16,
    "aes-256-cbc-sha256": 16,
}
COMPRESSORS = {
    "": "",
    "cIPsec, ": "cipsecenc context-id=true !",
    "cIPsec without context id, ": "cipsecenc !",
}
VOICE = (
    "samplesperbuffer=40 ! audio/x-raw,rate=8000,channels=1 "
    "! mulawenc ! rtppcmupay min-ptime=5000000 max-ptime=5000000"
)


def sizes(stages: str, packets: int, far_end: str = "fakesink") -> list[int]:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "key").touch(0o600)
        (folder / "key").write_text(secrets.token_hex(32))
        channel = f"boatchannel address=127.0.0.1 key-file={folder}/key"
        line = (
            f"gst-launch-1.0 {channel} name=a peer=127.0.0.1:{port} {channel} name=b port={port} "
            f"audiotestsrc num-buffers={packets} {VOICE} ! {stages} ! tee name=wire "
            f"! queue ! multifilesink location={folder}/packet%d async=false "
            f"wire. ! {far_end} async=false"
        )
        subprocess.run(line.split(), check=True, capture_output=True, timeout=60)
        return [path.stat().st_size for path in folder.glob("packet*")]


def steady_size(stages: str) -> int:
    return statistics.mode(sizes(stages, 200))


def calls(size: int) -> int:
    return LINK_BITS // (8 * size * PACKETS_PER_SECOND)


def print_sizes() -> None:
    plain = IP + UDP + steady_size("identity")
    print("| Packet | Bytes | Of which tag | Over plain | Calls | With UDP | Calls with UDP |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print(f"| Plain RTP | {plain} | 0 | 0% | {calls(plain)} | {plain} | {calls(plain)} |")
    for prefix, compressor in COMPRESSORS.items():
        for suite, tag in TAGS.items():
            size = IP + steady_size(f"{compressor} espenc channel=a suite={suite}")
            print(
                f"| {prefix}`{suite}` | {size} | {tag} | {size / plain - 1:.0%} | {calls(size)} "
                f"| {size + UDP} | {calls(size + UDP)} |"
            )


def print_bandwidth() -> None:
    """Paced by the clock, so that the far end's requests for full headers come back in time."""
    print("\n| Loss | Mean bytes | kbit/s |\n|--:|--:|--:|")
    for loss in (0, 0.02, 0.05, 0.1):
        sent = sizes(
            "identity sync=true ! cipsecenc context-id=true ! espenc channel=a suite=des",
            2000,
            f"identity drop-probability={loss} ! espdec channel=b suite=des ! cipsecdec ! fakesink",
        )
        mean = IP + statistics.mean(sent)
        print(f"| {loss:.0%} | {mean:.1f} | {8 * mean * PACKETS_PER_SECOND / 1000:.1f} |")


if __name__ == "__main__":
    print_sizes()
    print_bandwidth()
