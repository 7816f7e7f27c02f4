"""Narrowband PESQ of each codec's elements, as a Markdown table.

Usage: quality.py FOLDER_OF_WAV_FILES
Needs numpy, scipy and pesq, and GST_PLUGIN_PATH set to find the plugin.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pesq import pesq
from scipy.io import wavfile
from scipy.signal import resample_poly

RATE = 8000
RAW = f"audio/x-raw,format=S16LE,rate={RATE},channels=1"
BYTE_RATES = (700, 850, 1650, 4000, 8000)


def codecs() -> list[tuple[str, str, str]]:
    rows = []
    for rate in BYTE_RATES:
        opus = f"opusenc bitrate={8 * rate}"
        rows += [("Wavelet", f"waveletenc bitrate={8 * rate}", "waveletdec")]
        rows += [
            ("Opus, 40 ms, constant rate", f"{opus} bitrate-type=cbr frame-size=40", "opusdec")
        ]
        rows += [("Opus, `opusenc`'s defaults", opus, "opusdec")]
    return rows + [
        ("LPC-10", "lpc10enc", "lpc10dec"),
        ("GSM", "gsmenc", "gsmdec"),
        ("DVI4 (ADPCM)", "dvi4enc", "dvi4dec"),
        ("PCMU", "mulawenc", "mulawdec"),
    ]


def read_speech(path: Path) -> np.ndarray:
    rate, samples = wavfile.read(path)
    if samples.dtype != np.int16 or samples.ndim != 1:
        sys.exit(f"{path} is not 16-bit mono.")
    return resample_poly(samples.astype(float), RATE, rate).round().clip(-32768, 32767)


def run(spoken: np.ndarray, encoder: str, decoder: str) -> tuple[float, float]:
    """The score, and the bytes of code for each second that is heard."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spoken.astype("<i2").tofile(folder / "spoken")
        line = (
            f"filesrc location={folder}/spoken ! rawaudioparse sample-rate={RATE} num-channels=1"
            f" ! {encoder} ! tee name=t ! queue ! filesink location={folder}/code"
            f" t. ! queue ! {decoder} ! {RAW} ! filesink location={folder}/heard"
        )
        subprocess.run(["gst-launch-1.0", "-q", *line.split()], check=True)
        heard = np.fromfile(folder / "heard", "<i2").astype(float)
        size = (folder / "code").stat().st_size
        return pesq(RATE, spoken, heard, "nb"), size * RATE / len(heard)


def main() -> None:
    files = sorted(Path(sys.argv[1]).glob("*.wav")) if len(sys.argv) == 2 else []
    if not files:
        sys.exit(__doc__)
    speech = [read_speech(path) for path in files]
    print("| Codec | Bytes a second | Mean PESQ | Worst voice |\n|---|---|---|---|")
    for name, encoder, decoder in codecs():
        scores, rates = zip(*(run(spoken, encoder, decoder) for spoken in speech), strict=True)
        print(f"| {name} | {np.mean(rates):.0f} | {np.mean(scores):.2f} | {min(scores):.2f} |")


if __name__ == "__main__":
    main()
