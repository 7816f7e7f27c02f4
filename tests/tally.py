"""Usage: tally.py MESON_LOG.json REPORT.xml... Adds up JUnit reports. Fails if any test did."""

import json
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def main() -> int:
    reports = (ElementTree.parse(path) for path in sys.argv[2:])
    counts = Counter(outcome(case) for report in reports for case in report.iter("testcase"))
    # A program that aborts leaves no failed case in meson's report.
    programs = (json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines())
    broken = sum(program["result"] not in ("OK", "SKIP") for program in programs)
    counts["failed"] = max(counts["failed"], broken)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
