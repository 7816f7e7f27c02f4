"""The pages that repeat the code have not drifted from it."""

import re
import subprocess
import sys

from processes import BUILD, ROOT

TROUBLESHOOTING = (ROOT / "docs/reference/messages.md").read_text()


def test_the_element_reference_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "gst/packaging/reference.py", BUILD])
    remedy = "run: gst/packaging/reference.py build > docs/reference/elements.md"
    assert made.decode() == (ROOT / "docs/reference/elements.md").read_text(), remedy


def test_troubleshooting_has_every_reason_of_the_link():
    kinds = (ROOT / "gst/link/notice.c").read_text()
    reasons = re.findall(r'\[SV_NOTICE_\w+\] = \{"[\w-]+", "([\w-]+)"', kinds)
    assert len(reasons) > 20
    assert [reason for reason in reasons if f"`{reason}`" not in TROUBLESHOOTING] == []


def test_troubleshooting_quotes_real_messages():
    source = "".join(path.read_text() for path in (ROOT / "gst").rglob("*.c"))
    source = re.sub(r'"\s+"', "", source)
    first_cells = re.findall(r"^\| (`.*?`) \|", TROUBLESHOOTING, re.MULTILINE)
    quotes = [quote for cell in first_cells for quote in re.findall("`(.*?)`", cell)]
    assert len(quotes) > 80
    patterns = {quote: ".+".join(map(re.escape, quote.split("…"))) for quote in quotes}
    assert [quote for quote, pattern in patterns.items() if not re.search(pattern, source)] == []


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("pipelines/*.md")]
    links = [
        (page, to) for page in pages for to in re.findall(r"\]\(([^#:)]+)[#)]", page.read_text())
    ]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


def test_the_table_of_limits_has_every_limit():
    defined = re.findall(r"#define (SV_\w+)", (ROOT / "gst/core/limits.h").read_text())
    assert re.findall(r"`(SV_\w+)`", (ROOT / "docs/reference/limits.md").read_text()) == defined
