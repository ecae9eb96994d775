"""Runs the built command line, named by $TACTUS, in a scratch folder."""

import array
import json
import math
import os
import struct
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

TACTUS = os.environ["TACTUS"]
SANITIZED = bool(os.environ.get("TACTUS_SANITIZE"))
PROJECT = Path(__file__).resolve().parents[2]
RATE = 48000
INTEGER, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE


def tone(frames: int, channels: int = 1) -> list[float]:
    """Interleaved, with a pitch for each channel, in steps that 8 bits can hold."""
    return [round(64 * math.sin(0.05 * (c + 1) * n)) / 128 for n in range(frames) for c in range(channels)]


def floats(samples: Sequence[float]) -> bytes:
    return array.array("f", samples).tobytes()


def chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)


def riff(*chunks: bytes) -> bytes:
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks))


def format_chunk(tag: int, bits: int, channels: int = 1, rate: int = RATE, extension: bytes = b"") -> bytes:
    frame = channels * bits // 8
    return chunk(b"fmt ", struct.pack("<HHIIHH", tag, channels, rate, rate * frame, frame, bits) + extension)


def float_wav(samples: Sequence[float], channels: int = 1, rate: int = RATE) -> bytes:
    return riff(format_chunk(FLOAT, 32, channels, rate), chunk(b"data", floats(samples)))


def error_db(got: Sequence[float], wanted: Sequence[float]) -> float:
    assert len(got) == len(wanted), f"{len(got)} samples, not {len(wanted)}"
    return 10 * math.log10(sum((a - b) ** 2 for a, b in zip(got, wanted)) / sum(b * b for b in wanted) + 1e-20)


def linear_model(taps: Sequence[float], **metadata: Any) -> str:
    config = {"receptive_field": len(taps), "bias": False}
    model = {"version": "0.5.4", "architecture": "Linear", "config": config, "weights": taps, "sample_rate": RATE}
    return json.dumps(model | {"metadata": metadata})


class CliTest(unittest.TestCase):
    """Starts each test with wire.nam, which changes nothing, and in.wav."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.signal = tone(6000)
        self.put("wire.nam", linear_model([1.0]))
        self.put("in.wav", float_wav(self.signal))

    def put(self, name: str, contents: bytes | str) -> None:
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def get(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def names(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()}

    def call(self, *words: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[bytes]:
        command = [str(word) for word in words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=300, check=False, **options)
        self.assertEqual(done.returncode, status, f"{command}: {(done.stdout + done.stderr)[-2000:]!r}")
        return done

    def tactus(self, *words: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[bytes]:
        return self.call(TACTUS, *words, status=status, **options)

    def report(self, *words: object) -> Any:
        return json.loads(self.tactus(*words, "--json").stdout)

    def refuse(self, status: int, cause: str, *words: object, **options: Any) -> None:
        """The command must fail, name the cause, and leave no new file."""
        before = self.names()
        self.assertIn(cause, self.tactus(*words, status=status, **options).stderr.decode())
        self.assertEqual(self.names(), before)

    def read_wav(self, name: str) -> tuple[int, int, list[float]]:
        """The rate, channels and samples of a 32-bit float file."""
        data, at, chunks = self.get(name), 12, {}
        while at < len(data):
            label, size = struct.unpack_from("<4sI", data, at)
            chunks[label] = data[at + 8 : at + 8 + size]
            at += 8 + size + size % 2
        tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        self.assertEqual((chunks[b"fmt "][24] if tag == EXTENSIBLE else tag, bits), (FLOAT, 32))
        return rate, channels, list(array.array("f", chunks[b"data"]))

    def render(self, model: str, source: str, *words: object) -> list[float]:
        self.tactus("render", model, source, "out.wav", *words)
        return self.read_wav("out.wav")[2]
