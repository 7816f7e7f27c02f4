"""The released commit, built once for each build folder."""

import fcntl
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from processes import BUILD, ROOT

COMMIT = "5cd7096"


@dataclass
class Release:
    tool: Path
    env: dict


def run(*words, **options):
    result = subprocess.run(words, capture_output=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")[-4000:]
    return result.stdout


def build():
    folder = BUILD / f"release-{COMMIT}"
    source, built = folder / "source", folder / "build"
    git = ["git", "-C", ROOT]
    if subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True).returncode != 0:
        pytest.skip(f"this clone lacks the released commit, {COMMIT}")
    source.mkdir(parents=True, exist_ok=True)
    release = Release(
        built / "gst" / "tool" / "securevoice",
        {
            **os.environ,
            "GST_PLUGIN_PATH": str(built / "gst"),
            "GST_REGISTRY": str(folder / "registry.bin"),
        },
    )
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            run("tar", "-x", "-C", source, input=run(*git, "archive", COMMIT))
            if not (built / "build.ninja").exists():
                run("meson", "setup", built, source, "-Dtests=disabled", "--buildtype=plain")
            run("ninja", "-C", built)
            run("gst-inspect-1.0", "securevoice", env=release.env)
            (folder / "done").touch()
    return release
