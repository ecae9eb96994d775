"""Bounces audio through the built plugin in headless Ardour, and compares it with the command line's render."""

import argparse
import json
import math
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import wave
from array import array
from pathlib import Path
from xml.etree import ElementTree

PLUGIN_IDS = {"VST3": "Tactus", "LV2": "urn:tactus:tactus"}
PROGRAM, MODEL, MODEL_RATE = "Declipper", "factory:declipper", 48000  # it looks ahead
RATES = (MODEL_RATE, 44100)
FRAMES = 12000
LEAD_FRAMES = 4000  # of silence, while Ardour's own fades and the model's start pass
TOLERANCE = 1e-6


def run(*command: str | Path, env: dict[str, str] | None = None, timeout_seconds: int = 180) -> str:
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=timeout_seconds, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def make_input() -> list[int]:
    """Interleaved 16-bit samples: different noise on each side, between silences."""
    noise = random.Random(1)
    silence = [0] * (2 * LEAD_FRAMES)
    return silence + [noise.randint(-8000, 8000) for _ in range(2 * (FRAMES - 2 * LEAD_FRAMES))] + silence


def write_wav(path: Path, samples: list[int], rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, rate, len(samples) // 2, "NONE", ""))
        file.writeframes(array("h", samples).tobytes())


def read_float_wav(path: Path) -> list[float]:
    data = path.read_bytes()
    position = 12
    while True:
        name, size = struct.unpack_from("<4sI", data, position)
        position += 8
        if name == b"data":
            return list(array("f", data[position : position + size]))
        position += size + size % 2


def environment(ardour: Path, home: Path) -> dict[str, str]:
    """In which Ardour finds the plugin, nothing of the user's, and no way to crash by itself."""
    return {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "LV2_PATH": str(home / ".lv2"),
        "LD_LIBRARY_PATH": str(ardour),
        "ARDOUR_DLL_PATH": str(ardour),
        "ARDOUR_CONFIG_PATH": str(home),
        # Its own data holds MIDI patch names. A thread reads them for seconds, and crashes if Ardour exits first.
        "ARDOUR_DATA_PATH": str(home),
        # Before 8.5, its AVX-512 mixer writes past a buffer at some alignments. This holds Ardour alone to SSE2.
        "ARDOUR_FPU_FLAGS": "15",
    }


def install(plugin_format: str, bundle: Path, ardour: Path, home: Path) -> None:
    copy = home / f".{plugin_format.lower()}" / bundle.name
    shutil.copytree(bundle, copy)
    if plugin_format == "VST3":
        # Ardour trusts only a scan that is newer than the binary, in whole seconds.
        for binary in copy.rglob("*.so"):
            os.utime(binary, (time.time() - 10,) * 2)
        run(ardour / "ardour-vst3-scanner", "-f", copy, env=environment(ardour, home))


def place_audio(session_file: Path, audio: Path, rate: int) -> None:
    """Puts the file at the start of the track. Ardour's Lua cannot import audio without its editor."""
    tree = ElementTree.parse(session_file)
    session = tree.getroot()
    first_id = int(session.attrib["id-counter"])
    left, right, region, location, next_id = (str(first_id + offset) for offset in range(5))
    session.set("id-counter", next_id)
    ticks = int(session.findall("TempoMap")[0].attrib["superclocks-per-second"]) // rate * FRAMES

    def add(parent: str, tag: str, **attributes: str) -> None:
        named = {key.replace("_", "-"): value for key, value in attributes.items()}
        ElementTree.SubElement(session.findall(parent)[0], tag, named)

    sources: dict[str, str] = {}
    for channel, source in enumerate((left, right)):
        path = str(audio)
        add("Sources", "Source", id=source, type="audio", name=path, origin=path, channel=str(channel), flags="")
        sources |= {f"source_{channel}": source, f"master_source_{channel}": source}
    extent = {"start": "a0", "length": f"a{ticks}@a0"}
    add("Playlists/Playlist", "Region", id=region, type="audio", name="input", channels="2", **extent, **sources)
    span = {"start": "a0", "end": f"a{ticks}"}
    add("Locations", "Location", id=location, name="session", flags="IsSessionRange", locked="0", **span)
    tree.write(session_file, encoding="UTF-8", xml_declaration=True)


def disconnect_hardware(session_file: Path) -> None:
    """A hardware port adds 16 samples of latency. An export that starts before Ardour has counted them is shifted."""
    tree = ElementTree.parse(session_file)
    for port in tree.iter("Port"):
        port[:] = [child for child in port if not child.get("other", "").startswith("system:")]
    tree.write(session_file, encoding="UTF-8", xml_declaration=True)


def export(program: Path, session: Path, output: Path, rate: int, env: dict[str, str]) -> None:
    """On a busy machine, Ardour 7 now and then deadlocks with its own disk thread as an export starts."""
    for _ in range(3):
        try:
            run(program, "-b", "float", "-s", str(rate), "-o", output, session, "test", env=env, timeout_seconds=45)
        except subprocess.TimeoutExpired:
            print("the export hung")
        else:
            return
    sys.exit("the export hung every time")


def lag_of(output: list[float], source: list[float]) -> int:
    """The shift of the left channel, in frames, at which the two are most alike."""
    start = 2 * LEAD_FRAMES + 2000
    piece = source[start : start + 4000 : 2]
    return max(range(-300, 301), key=lambda lag: abs(sum(a * b for a, b in zip(piece, output[start + 2 * lag :: 2]))))


def least_error(tactus: Path, folder: Path, samples: list[int], rate: int, bounce: list[float]) -> float:
    """How far the bounce is from the command line's render.

    Ardour runs the plugin on silence for a time of its own choosing, so a resampler may be at any of its phases
    when the audio begins, and the model's aliasing depends on which. Each is tried, with that much more silence.
    """
    source, rendered = folder / "shifted.wav", folder / "render.wav"
    least = math.inf
    for phase in range(rate // math.gcd(rate, MODEL_RATE)):
        write_wav(source, [0] * (2 * phase) + samples, rate)
        run(tactus, "render", MODEL, source, rendered)
        pairs = zip(bounce[LEAD_FRAMES:], read_float_wav(rendered)[LEAD_FRAMES + 2 * phase :], strict=True)
        least = min(least, max(abs(a - b) if math.isfinite(a) else math.inf for a, b in pairs))
        if least < TOLERANCE:
            break
    return least


def check(arguments: argparse.Namespace, env: dict[str, str], folder: Path, rate: int) -> bool:
    folder.mkdir()
    source, bounced, session = (folder / name for name in ("in.wav", "bounce.wav", "test"))
    samples = make_input()
    write_wav(source, samples, rate)
    facts = json.loads(run(arguments.tactus, "inspect", MODEL, "--json", "--rate", str(rate)))

    script = Path(__file__).with_name("make_session.lua")
    plugin = (arguments.format, PLUGIN_IDS[arguments.format], PROGRAM)
    printed = run(arguments.ardour / "luasession", script, session, str(rate), *plugin, env=env)
    latency = int(re.findall(r"^latency (\d+)", printed, re.MULTILINE)[0])
    place_audio(session / "test.ardour", source, rate)
    disconnect_hardware(session / "test.ardour")
    export(next(arguments.ardour.glob("utils/ardour*-export")), session, bounced, rate, env)

    bounce, dry = read_float_wav(bounced), [sample / 32768 for sample in samples]
    error = least_error(arguments.tactus, folder, samples, rate, bounce)
    effect = max(abs(a - b) for a, b in zip(bounce, dry, strict=True))
    lag = lag_of(bounce, dry)
    print(f"{rate} Hz: latency {latency} of {facts['latency_samples']}, lag {lag}, error {error:.1e}")
    return bool(latency == facts["latency_samples"] and lag == 0 and error < TOLERANCE and effect > 10 * TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=PLUGIN_IDS)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("tactus", type=Path)
    parser.add_argument("ardour", type=Path, help="Ardour's library folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        install(arguments.format, arguments.bundle, arguments.ardour, home)
        passed = [check(arguments, environment(arguments.ardour, home), home / str(rate), rate) for rate in RATES]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
