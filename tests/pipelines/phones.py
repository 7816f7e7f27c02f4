"""Softphones on loopback, and their status."""

import json
import re

import numpy
from processes import PATIENCE_S, TOOL

CALL = ["call", "--address", "127.0.0.1", "--key-file", "call.key"]


def tone(hertz=440, volume=0.3):
    source = f"audiotestsrc is-live=true samplesperbuffer=441 freq={hertz} volume={volume}"
    return ["--source", source, "--sink", "fakesink", "--no-echo-cancel"]


def statuses(process):
    return [json.loads(line) for line in re.findall(r"(?m)^\{.*\}$", process.output)]


def status_when(process, holds, since=0):
    """The first status, of those printed from the time `since` on, of which `holds` is true."""
    for count in range(1, len(statuses(process)) + PATIENCE_S):
        status = json.loads(process.wait_for(r"(?m)^\{.*\}$", count)[0])
        if status["time"] >= since and holds(status):
            return status
    raise AssertionError(f"no such status in:\n{process.output[-1500:]}")


def hears(status):
    return (status["level_out_db"] or -100) > -40


def hears_silence(status):
    return status["state"] == "secured" and status["level_out_db"] < -60


def dial(start, port, *words, **options):
    return start(TOOL, *CALL, f"127.0.0.1:{port}", "--json", *words, **options)


def listen(start, port, *words, **options):
    process = start(TOOL, *CALL, "--port", port, "--json", *words, **options)
    process.wait_for('"state": "waiting"')
    return process


def level_db(samples, hertz, rate=48000):
    """Of that pitch, in the blocks of 0.1 s where it is loudest. 0 is full scale."""
    length = rate // 10
    blocks = numpy.array(samples[: len(samples) // length * length]).reshape(-1, length)
    window = numpy.hanning(length)
    phasor = window * numpy.exp(2j * numpy.pi * hertz * numpy.arange(length) / rate)
    levels = abs(blocks @ phasor) * 2 / window.sum() / 32768
    return 20 * numpy.log10(numpy.quantile(levels, 0.75) + 1e-9)
