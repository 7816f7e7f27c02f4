"""Fixtures for tests that run real processes. SECUREVOICE_BUILD names the build folder."""

import os
import subprocess

import pytest
import release
from machine import Machine
from namespaces import Hosts
from processes import BUILD, TOOL, Process, launch_words

os.environ["GST_PLUGIN_PATH"] = str(BUILD / "gst")
os.environ["GST_REGISTRY"] = str(BUILD / "registry.bin")
os.environ["LC_ALL"] = "C.UTF-8"
os.environ["G_DEBUG"] = "fatal-criticals"


@pytest.fixture
def start(tmp_path):
    """Starts a command in the test's folder, and ends it when the test is over."""
    started = []

    def start_process(*words, **options):
        started.append(Process(words, **{"cwd": tmp_path, **options}))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()


@pytest.fixture
def launch(start):
    return lambda line, *flags, **options: start(*launch_words(line, *flags), **options)


@pytest.fixture
def securevoice(tmp_path):
    """Runs the program to its end."""
    return lambda *words: subprocess.run(
        [TOOL, *map(str, words)], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )


@pytest.fixture
def hosts(start, key_file, tmp_path):
    made = Hosts(start, tmp_path)
    yield made
    made.close()


@pytest.fixture
def key_file(tmp_path, securevoice):
    assert securevoice("keygen", "call.key").returncode == 0
    return tmp_path / "call.key"


@pytest.fixture
def machine(tmp_path):
    """A throw-away copy of this machine, in which anything may be installed."""
    with Machine(tmp_path) as made:
        yield made


@pytest.fixture(scope="session")
def released():
    """The released build: its `tool`, and the `env` in which gst-launch loads its plugin."""
    return release.build()
