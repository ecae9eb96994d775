"""Synthetic audio to train on. Run this file to write the demo clip."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy import signal

RATE = 48_000
RESOURCES = Path(__file__).resolve().parent.parent

Audio = NDArray[np.float64]
Random = np.random.Generator


def hertz(midi_note: float) -> float:
    return float(440 * 2 ** ((midi_note - 69) / 12))


def string(random: Random, pitch: float, samples: int) -> Audio:
    """A stiff string, plucked and heard through a magnetic pickup."""
    seconds = np.arange(samples) / RATE
    modes = np.arange(1, min(40, int(9000 / pitch)) + 1)[:, None]
    frequencies = pitch * modes * np.sqrt(1 + 4e-5 * modes**2)
    pluck, pickup = random.uniform(0.08, 0.25), random.uniform(0.06, 0.2)
    levels = np.sin(np.pi * modes * pluck) * np.sin(np.pi * modes * pickup) / modes
    decays = np.exp(-seconds * (1 + frequencies * random.uniform(1e-3, 4e-3)))
    return np.asarray((levels * decays * np.sin(2 * np.pi * frequencies * seconds)).sum(axis=0))


def guitar(random: Random, samples: int) -> Audio:
    """A note or a chord, whose attack may lie before the clip."""
    total = np.zeros(2 * samples)
    root = random.uniform(28, 72)
    for interval in (0, 7, 12, 16, 19)[: random.integers(1, 6)]:
        start = int(random.integers(0, 3 * samples // 2))
        total[start:] += string(random, hertz(root + interval), len(total) - start)
    return total[samples:]


def voice(random: Random, samples: int) -> Audio:
    """Glottal pulses through three formants."""
    phase = np.cumsum(np.linspace(1, random.uniform(0.85, 1.2), samples)) * random.uniform(80, 320) / RATE
    sound = signal.lfilter([1], [1, -random.uniform(0.9, 0.99)], np.diff(phase % 1, prepend=0))
    sound += random.normal(0, 0.01, samples)
    for low, high in ((250, 900), (900, 2300), (2300, 3600)):
        radius = np.exp(-np.pi * random.uniform(60, 300) / RATE)
        angle = 2 * np.pi * random.uniform(low, high) / RATE
        sound = signal.lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], sound)
    return np.asarray(sound)


def noise(random: Random, samples: int) -> Audio:
    """A burst of low-passed noise, like a drum."""
    lowpass = signal.butter(random.integers(1, 5), 150 * 80 ** random.random(), fs=RATE, output="sos")
    envelope = np.exp(-np.arange(samples) / RATE * random.uniform(0, 25))
    return np.asarray(signal.sosfilt(lowpass, random.normal(size=samples)) * envelope)


def tones(random: Random, samples: int) -> Audio:
    frequencies = 50 * 80 ** random.random((random.integers(1, 4), 1))
    return np.asarray(np.sin(2 * np.pi * frequencies * np.arange(samples) / RATE).sum(axis=0))


def normalised(sound: Audio) -> Audio:
    return np.asarray(sound / np.abs(sound).max())


def clips(random: Random, count: int, samples: int) -> Audio:
    """[count, samples], each a mix of one or two sources with a peak of 1."""

    def source() -> Audio:
        kinds = (guitar, guitar, guitar, voice, voice, noise, tones)
        return normalised(kinds[random.integers(len(kinds))](random, samples))

    mixes = [source() + (random.random() * source() if random.random() < 0.4 else 0) for _ in range(count)]
    return np.stack([normalised(mix) * random.choice([-1, 1]) for mix in mixes])


def demo() -> Audio:
    """A clean guitar riff that starts and ends in silence."""
    random = np.random.default_rng(0)
    beat = RATE // 5
    riff = [(2, (40, 47)), (1, (43,)), (1, (45,)), (2, (45, 52)), (1, (50,)), (1, (47,)), (7, (40, 47, 52, 56))]
    parts = [np.zeros(RATE // 20)]
    for beats, notes in riff:
        chord = np.zeros(beats * beat)
        for order, note in enumerate(notes):
            strum = order * RATE // 100
            chord[strum:] += string(random, hertz(note), len(chord) - strum)
        parts.append(chord * np.minimum(1, np.linspace(6, 0, len(chord))) ** 2)
    return 0.4 * normalised(np.concatenate(parts))


if __name__ == "__main__":
    soundfile.write(RESOURCES / "demo.flac", demo(), RATE, subtype="PCM_16")
