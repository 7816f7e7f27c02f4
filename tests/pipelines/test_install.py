"""The ways of getting the project. They share two builds, unoptimised to save time."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from processes import BUILD, ROOT, free_port, launch_words
from sounds import seconds_of_tone, write_tone

QUICK = ["-Doptimization=0", "-Ddebug=false"]
FEATURES = ["spandsp", "gnutls", "srtp", "pcap"]
GUIDE = (ROOT / "docs/guides/embedding.md").read_text()
WRAP, APPLICATION = (re.search(f"```{kind}\n(.*?)```", GUIDE, re.S)[1] for kind in ("ini", "meson"))


def run(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    origin = tmp_path_factory.mktemp("origin")
    for name in ("gst", "docs", "pipelines", "tests"):
        shutil.copytree(ROOT / name, origin / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("meson.build", "meson_options.txt"):
        shutil.copy(ROOT / name, origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *words)
    return origin.as_uri()


@pytest.fixture(scope="module")
def installed(url, tmp_path_factory):
    """A package, and an installation in another prefix, from a clone that is gone by now."""
    folder = tmp_path_factory.mktemp("installed")
    clone = folder / "clone"
    run("git", "clone", url, clone)
    package = run(clone / "gst/packaging/deb.sh", *QUICK).splitlines()[-1]
    shutil.move(package, folder / "package.deb")
    run("meson", "configure", clone / "build-deb", f"--prefix={folder}/prefix", "--libdir=lib")
    run("meson", "install", "-C", clone / "build-deb")
    shutil.rmtree(clone)
    return folder


@pytest.fixture(scope="module")
def application(url, tmp_path_factory):
    """The build folder of a program that has us as a static subproject, with no features."""
    folder = tmp_path_factory.mktemp("application")
    (folder / "subprojects").mkdir()
    (folder / "subprojects/gst-securevoice.wrap").write_text(WRAP.replace("URL", url))
    (folder / "meson.build").write_text(APPLICATION)
    shutil.copy(ROOT / "pipelines/embed.c", folder)
    options = [f"-Dgst-securevoice:{feature}=disabled" for feature in FEATURES]
    options += ["-Dwerror=true", f"--prefix={folder}/prefix"]
    options += ["--force-fallback-for=gst-securevoice", "--libdir=lib"]
    run("meson", "setup", "build", *options, *QUICK, cwd=folder)
    run("meson", "install", "-C", folder / "build")
    return folder


@pytest.fixture
def call(start, tmp_path, monkeypatch):
    """`tool` takes a call from the command that `talker` makes of securecall's settings."""
    monkeypatch.delenv("GST_PLUGIN_PATH")
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path.parent / "installed-registry.bin"))

    def make_call(tool, talker):
        port = free_port()
        write_tone(tmp_path / "said.wav", 1)
        run(tool, "keygen", "k", cwd=tmp_path)
        options = f"--address 127.0.0.1 --port {port} --key-file k --record heard.wav"
        ends = [start(tool, "call", *options.split())]
        ends.append(start(*talker(f"address=127.0.0.1 peer=127.0.0.1:{port}")))
        assert [end.wait() for end in ends] == [0, 0], [end.output for end in ends]
        assert seconds_of_tone(tmp_path / "heard.wav") >= 0.7

    return make_call


def gst_launch(plugins):
    line = "filesrc location=said.wav ! wavparse ! securecall key-file=k "
    return lambda settings: ["env", f"GST_PLUGIN_PATH={plugins}", *launch_words(line + settings)]


def embedded(program):
    line = "MIC='filesrc location=said.wav ! wavparse' SPEAKER=fakesink exec"
    return lambda settings: ["sh", "-c", f"{line} {program} {settings} < k"]


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not a Debian system")
class TestInstalled:
    def test_the_package_makes_a_call(self, installed, call, tmp_path):
        run("dpkg-deb", "--extract", installed / "package.deb", tmp_path / "root")
        plugins = Path(run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip())
        call(tmp_path / "root/usr/bin/securevoice", gst_launch(f"{tmp_path}/root{plugins}"))
        needs = run("dpkg-deb", "--field", installed / "package.deb", "Depends")
        assert all(name in needs for name in ("libsodium", "libspandsp", "plugins-good"))

    def test_the_package_installs_runs_a_hub_as_a_service_and_is_purged(self, installed, machine):
        machine.share(installed)
        machine.run(f"dpkg --install {installed}/package.deb")
        machine.run("test -s /usr/share/bash-completion/completions/securevoice")
        machine.run("zgrep -q hub /usr/share/man/man1/securevoice.1.gz")
        machine.run(
            "cd /etc/securevoice && securevoice keygen crew.key && chown securevoice crew.key && "
            r"printf 'port = 5004\nkey-file = /etc/securevoice/crew.key\n' > crew.conf"
        )
        machine.start_unit("securevoice-hub@crew").wait_for("5004")
        write_tone(machine.folder / "said.wav", 2)
        hub = "peer=hub:5004", "key-file=/etc/securevoice/crew.key"
        listener = machine.start(f"securevoice call --{hub[0]} --{hub[1]} --record heard.wav")
        listener.wait_for("Link secured")
        talk = f"filesrc location=said.wav ! wavparse ! securecall {hub[0]} {hub[1]}"
        machine.run(f"gst-launch-1.0 {talk}")
        machine.stop(listener)
        assert seconds_of_tone(machine.folder / "heard.wav") >= 1.4
        machine.run("dpkg --purge gstreamer1.0-securevoice && ! command -v securevoice")

    def test_the_packaged_demo_runs(self, installed, machine):
        machine.share(installed)
        machine.run(f"dpkg --install {installed}/package.deb")
        assert "Repaired" in machine.run("/usr/share/doc/gstreamer1.0-securevoice/examples/demo.sh")

    def test_another_prefix_makes_a_call(self, installed, call):
        prefix = installed / "prefix"
        call(prefix / "bin/securevoice", gst_launch(prefix / "lib/gstreamer-1.0"))

    def test_the_plugin_is_lgpl_and_exports_only_its_entry_points(self, installed):
        plugin = installed / "prefix/lib/gstreamer-1.0/libgstsecurevoice.so"
        assert re.search(r"License +LGPL", run("gst-inspect-1.0", plugin))
        symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", plugin).split()
        assert symbols == ["gst_plugin_securevoice_get_desc", "gst_plugin_securevoice_register"]

    def test_the_man_page_has_every_command_and_option(self, installed):
        tool = installed / "prefix/bin/securevoice"
        page = (installed / "prefix/share/man/man1/securevoice.1").read_text().replace("\\-", "-")
        commands = re.findall(r"^  (\w+)  +[A-Z]", run(tool, "--help"), re.MULTILINE)
        assert "call" in commands
        for command in commands:
            part = page.split(f".SS \\&securevoice {command} ")[1].split("\n.S")[0]
            options = set(
                re.findall(r"(?m)^  (--(?!help)[\w-]+)", run(tool, command, "--help-all"))
            )
            assert all(option in part for option in options - {"--version"}) and ".EX" in part
            assert run(tool, command, "--version") == run(tool, "--version")


def test_a_static_subproject_makes_a_call(application, call):
    assert "libgstsecurevoice" not in run("ldd", application / "build/embed")
    call(application / "prefix/bin/securevoice", embedded(application / "build/embed"))


def test_the_installed_static_library_links_by_pkg_config(application, call, tmp_path):
    env = {**os.environ, "PKG_CONFIG_PATH": f"{application}/prefix/lib/gstreamer-1.0/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "gst-securevoice", env=env).split()
    run("cc", "-DSTATIC_PLUGIN", application / "embed.c", "-o", tmp_path / "embed", *flags)
    call(application / "prefix/bin/securevoice", embedded("./embed"))


@pytest.mark.parametrize(
    "words, missing",
    [
        ("call --key-file call.key --codec lpc10", "spandsp"),
        ("call --key-file call.key --codec g722", "spandsp"),
        ("call --identity-file rsa.pem --authorized-file rsa.pem", "GnuTLS"),
        ("replay call.key out.wav", "libpcap"),
    ],
)
def test_a_part_that_was_left_out_is_named(application, start, key_file, words, missing):
    (key_file.parent / "rsa.pem").write_text("-----BEGIN PRIVATE KEY-----\nAAAA\n")
    if words.startswith("call"):
        words += f" --address 127.0.0.1 --port {free_port()} --record out.wav"
    process = start(application / "prefix/bin/securevoice", *words.split())
    assert process.wait() == 1 and missing in process.output, process.output


def test_srtp_that_was_left_out_is_named(application, start, key_file):
    settings = f"address=127.0.0.1 port={free_port()}"
    env = {**os.environ, "MIC": "audiotestsrc", "SPEAKER": "boatsrtpenc stream=1 ! fakesink"}
    process = start("sh", "-c", f"exec {application}/build/embed {settings} < call.key", env=env)
    assert process.wait() == 1 and "libsrtp2" in process.output, process.output


def test_the_readmes_shell_finds_the_plugin_and_the_program():
    env = {name: value for name, value in os.environ.items() if name != "GST_PLUGIN_PATH"}
    line = "gst-inspect-1.0 securecall && securevoice --version"
    assert "libgstsecurevoice.so" in run("meson", "devenv", "-C", BUILD, "sh", "-c", line, env=env)
