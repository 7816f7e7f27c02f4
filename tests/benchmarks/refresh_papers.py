"""Puts the results of a run into docs/internals/papers.md.

    securevoice bench --output results --speech SPEECH.wav
    python3 tests/benchmarks/refresh_papers.py results [PAGE]

The table under each `<!-- NAME.csv -->` is replaced, and each plot `papers-NAME.svg` is copied.
Those that the run did not make stay as they are.
"""

import csv
import re
import shutil
import sys
from pathlib import Path


def markdown(path: Path) -> str:
    with path.open(newline="") as file:
        headings, *rows = csv.reader(file)
    rule = [
        "--:" if all(re.fullmatch(r"[-.\d]*", cell) for cell in column) else "---"
        for column in zip(*rows, strict=True)
    ]
    lines = [f"| {' | '.join(cells)} |\n" for cells in [headings, *rows]]
    return "".join([lines[0], f"|{'|'.join(rule)}|\n", *lines[1:]])


def refresh(results: Path, page: Path) -> None:
    def table(match: re.Match[str]) -> str:
        path = results / match[1]
        return f"<!-- {match[1]} -->\n{markdown(path)}" if path.exists() else match[0]

    text = re.sub(r"<!-- ([\w-]+\.csv) -->\n(?:\|.*\n)*", table, page.read_text())
    page.write_text(text)
    for name in re.findall(r"\]\(papers-([\w-]+\.svg)\)", text):
        if (results / name).exists():
            shutil.copy(results / name, page.with_name(f"papers-{name}"))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    usual = Path(__file__).resolve().parents[2] / "docs/internals/papers.md"
    refresh(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) == 3 else usual)
