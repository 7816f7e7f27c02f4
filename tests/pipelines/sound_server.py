"""A private PulseAudio server, and a call through it.

One stereo null sink is the room. What is said goes into its left channel, where the talker's
microphone picks it up, and the listener's loudspeaker plays into its right. So one recording of
the room holds both on one clock.
"""

import os
import subprocess
import tempfile
from array import array
from contextlib import ExitStack, contextmanager

from processes import TOOL, Process, free_port, launch_words
from sounds import onsets

RATE = 48000
TONE_INTERVAL_S = 0.7
MOST_RECORDINGS = 10  # a loaded machine starves the devices at times
MONO = "channels=1 channel_map=mono remix=no master_channel_map"
MODULES = [
    f"null-sink sink_name=room rate={RATE} channels=2 norewinds=1",
    f"null-sink sink_name=elsewhere rate={RATE} norewinds=1",
    f"null-sink sink_name=silence rate={RATE} norewinds=1",
    f"remap-sink sink_name=mouth master=room {MONO}=front-left",
    f"remap-sink sink_name=ear master=room {MONO}=front-right",
    f"remap-source source_name=microphone master=room.monitor {MONO}=front-left",
]
TONES = (
    "audiotestsrc wave=ticks freq=1000 sine-periods-per-tick=100 "
    f"tick-interval={round(TONE_INTERVAL_S * 1e9)} ! pulsesink device=mouth"
)


def sine_source(name, hertz=440):
    """Modules for a microphone. PulseAudio's own sine source delivers only every 2 s."""
    return [
        f"null-sink sink_name={name}-air rate={RATE} norewinds=1",
        f"sine sink={name}-air frequency={hertz}",
        f"remap-source source_name={name} master={name}-air.monitor",
    ]


class SoundServer:
    """`env` is the environment in which programs use it, whether it runs or not."""

    def __init__(self, modules=MODULES):
        self.home, self.modules, self.process = tempfile.TemporaryDirectory(), modules, None
        home = self.home.name
        private = {"HOME": home, "XDG_RUNTIME_DIR": home, "XDG_CONFIG_HOME": home}
        no_bus = {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"}
        self.env = {**os.environ, **private, **no_bus, "PULSE_SERVER": f"unix:{home}/socket"}
        # So that ALSA finds no real card when the server is away.
        self.env["ALSA_CONFIG_PATH"] = os.devnull

    def start(self):
        socket = f"native-protocol-unix socket={self.home.name}/socket auth-anonymous=1"
        words = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        words += ["--log-level=info", "--realtime=no", "--high-priority=no"]
        words += [f"--load=module-{module}" for module in (*self.modules, socket)]
        self.process = Process(words, env=self.env)
        self.process.wait_for("Daemon startup complete")

    def pactl(self, *words):
        return subprocess.check_output(["pactl", *words], env=self.env, text=True).strip()

    def kill(self):
        if self.process:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.home.cleanup()


@contextmanager
def sound_server(modules=MODULES):
    """Gives the environment in which programs use a running server."""
    with SoundServer(modules) as server:
        server.start()
        yield server.env


def phone(key_file, *options):
    """Makes the command of `securevoice call` for an end."""
    common = ["--address", "127.0.0.1", "--key-file", key_file, *options]
    return lambda name, value: [TOOL, "call", f"--{name}", value, *common]


def record_delays(env, seconds):
    room = launch_words(
        f"pulsesrc device=room.monitor num-buffers={seconds * 100} ! "
        f"audio/x-raw,format=S16LE,rate={RATE},channels=2 ! fdsink",
        "-q",
    )
    heard = subprocess.run(room, env=env, capture_output=True, check=True, timeout=seconds + 30)
    samples = array("h", heard.stdout)
    said, played = onsets(samples[0::2], RATE), onsets(samples[1::2], RATE)
    return [b - a for a in said for b in played if 0 < b - a < TONE_INTERVAL_S]


def delays_through_devices(env, command, seconds):
    """Mouth-to-ear delays in seconds, one for each tone heard, and both ends' exit codes."""
    port = free_port()
    ends = [
        (command("port", port), "silence.monitor", "ear"),
        (command("peer", f"127.0.0.1:{port}"), "microphone", "elsewhere"),
    ]
    with ExitStack() as stack:

        def start(words, **more):
            process = Process(words, env={**env, **more})
            stack.callback(process.kill)
            return process

        start(launch_words(TONES))
        listener, talker = (start(w, PULSE_SOURCE=mic, PULSE_SINK=out) for w, mic, out in ends)
        listener.wait_for("Link secured")
        delays = []
        for _ in range(MOST_RECORDINGS):
            delays += record_delays(env, seconds)
            if len(delays) >= 3:
                break
        talker.interrupt()
        return delays, (talker.wait(), listener.wait())
