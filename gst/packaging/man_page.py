#!/usr/bin/env python3
"""Prints securevoice(1), made from the program's own --help. Usage: man_page.py PROGRAM"""

import os
import re
import subprocess
import sys

# The help must not depend on this machine's plugins, nor touch its registry.
ALONE = {
    "GST_PLUGIN_PATH_1_0": "",
    "GST_PLUGIN_SYSTEM_PATH_1_0": "",
    "GST_REGISTRY_1_0": os.devnull,
    "GST_REGISTRY_UPDATE": "no",
    "ASAN_OPTIONS": "detect_leaks=0",
    "LC_ALL": "C.UTF-8",
}


def ask(*words: str) -> str:
    env = {**os.environ, **ALONE}
    answer = subprocess.check_output([sys.argv[1], *words], env=env, encoding="utf-8")
    return answer.replace("\u2026", "...")


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^\0-\x7f]", lambda match: rf"\[u{ord(match[0]):04X}]", text)


def section(text: str, title: str) -> list[str]:
    match = re.search(rf"^{title}:\n((?: .*\n)+)", text, re.MULTILINE)
    if not match:
        sys.exit(f"man_page.py: there is no '{title}' in this help:\n{text}")
    return [line.strip() for line in match[1].splitlines()]


def describe(command: str) -> list[str]:
    text = ask(command, "--help-all")
    summary = text.split("\n\n")[1]
    lines = [f".SS {roff(section(text, 'Usage')[0])}", roff(" ".join(summary.split()) + ".")]
    options = re.findall(r"^  (--.*)", text, re.MULTILINE)
    for option in sorted(options):
        name, *description = re.split(r"\s{2,}", option, maxsplit=1)
        if name != "--version" and not name.startswith("--help"):
            lines += [".TP", rf"\fB{roff(name)}\fR", *map(roff, description)]
    return [*lines, ".PP", "Example:", ".EX", *map(roff, section(text, "Example")), ".EE"]


def main() -> None:
    text = ask("--help")
    lines = [
        f'.TH SECUREVOICE 1 "" "{ask("--version").splitlines()[0]}"',
        ".SH NAME",
        r"securevoice \- private real\-time voice",
        ".SH SYNOPSIS",
        r"\fBsecurevoice\fR \fICOMMAND\fR [\fIOPTION\fR...]",
        ".SH COMMANDS",
        roff("Every command also takes --help and --version."),
    ]
    for entry in section(text, "Commands"):
        lines += describe(entry.split()[0])
    lines.append(".SH EXIT STATUS")
    for code, meaning in re.findall(r"(\d+) ([^,.]+)", text.split("Exit codes:")[1].split("\n")[0]):
        lines += [".TP", f".B {code}", roff(meaning)]
    lines += [".SH SEE ALSO", r"\fBgst\-launch\-1.0\fR(1), and for the elements"]
    print(*lines, r"\fBgst\-inspect\-1.0 securevoice\fR", sep="\n")


if __name__ == "__main__":
    main()
