"""Audio goes in and out in every flavour, and no failure costs the user a file."""

import array
import os
import resource
import signal
import struct
import subprocess
import time
import unittest

from harness import (
    EXTENSIBLE,
    FLOAT,
    INTEGER,
    RATE,
    SANITIZED,
    TACTUS,
    CliTest,
    chunk,
    error_db,
    float_wav,
    floats,
    format_chunk,
    riff,
    tone,
)


def integers(samples: list[float], bits: int) -> bytes:
    if bits == 8:
        return bytes(int(128 + 128 * sample) for sample in samples)
    return b"".join(int(sample * 2 ** (bits - 1)).to_bytes(bits // 8, "little", signed=True) for sample in samples)


def wav_flavours(samples: list[float], channels: int) -> dict[str, bytes]:
    encodings = [(INTEGER, bits, integers(samples, bits)) for bits in (8, 16, 24, 32)]
    encodings += [(FLOAT, 32, floats(samples)), (FLOAT, 64, array.array("d", samples).tobytes())]
    files: dict[str, bytes] = {}
    for tag, bits, data in encodings:
        plain, audio = format_chunk(tag, bits, channels), chunk(b"data", data)
        guid = struct.pack("<H", tag) + bytes.fromhex("000000001000800000aa00389b71")
        extensible = format_chunk(EXTENSIBLE, bits, channels, extension=struct.pack("<HHI", 22, bits, 0) + guid)
        unsized = b"data\xff\xff\xff\xff" + data
        sizes = struct.pack("<QQQI", 40 + len(plain) + len(unsized), len(data), len(samples) // channels, 0)
        files |= {
            f"plain-{tag}-{bits}": riff(plain, audio),
            f"extensible-{tag}-{bits}": riff(extensible, chunk(b"fact", bytes(4)), audio),
            f"chunks-{tag}-{bits}": riff(
                chunk(b"JUNK", b"odd"), plain, chunk(b"zzzz", b"1"), audio, chunk(b"iXML", b"<a/>")
            ),
            f"rf64-{tag}-{bits}": b"RF64\xff\xff\xff\xffWAVE" + chunk(b"ds64", sizes) + plain + unsized,
            f"piped-{tag}-{bits}": b"RIFF\xff\xff\xff\xffWAVE" + plain + unsized,
        }
    return files


class Reading(CliTest):
    def test_every_wav_flavour_gives_the_same_samples(self) -> None:
        samples = tone(500, 2)
        for name, contents in wav_flavours(samples, 2).items():
            with self.subTest(name):
                self.put("flavour.WAV", contents)
                self.assertEqual(self.tactus("render", "wire.nam", "flavour.WAV", "out.wav", "--raw").stderr, b"")
                self.assertEqual(self.read_wav("out.wav"), (RATE, 2, samples))

    def test_files_from_another_program(self) -> None:
        for name, bits in ("a.aiff", 16), ("b.aiff", 24), ("a.aifc", 24), ("a.flac", 16), ("b.flac", 24):
            with self.subTest(name):
                self.call("sox", "-D", "in.wav", "-b", bits, name)
                self.assertEqual(self.render("wire.nam", name, "--raw"), self.signal)
        self.call("sox", "in.wav", "-C", 8, "a.ogg")
        self.assertLess(error_db(self.render("wire.nam", "a.ogg", "--raw"), self.signal), -25)

    def test_any_number_of_channels_and_any_length(self) -> None:
        for channels, frames in (1, 0), (1, 1), (3, 50_000), (8, 100), (64, 2500):
            with self.subTest(channels=channels, frames=frames):
                samples = tone(frames, channels)
                self.put("many.wav", float_wav(samples, channels))
                self.render("wire.nam", "many.wav", "--raw")
                self.assertTrue(self.read_wav("out.wav") == (RATE, channels, samples))

    def test_any_name(self) -> None:
        self.put("größe 音 🎸.wav", self.get("in.wav"))
        self.put("ß 🎛.NAM", self.get("wire.nam"))
        self.tactus("render", "ß 🎛.NAM", "größe 音 🎸.wav", "出 力.WAV", "--raw")
        self.assertEqual(self.read_wav("出 力.WAV")[2], self.signal)

    def test_what_is_not_audio_is_refused(self) -> None:
        self.put("empty.wav", b"")
        self.put("text.wav", "this is not audio at all")
        self.put("slow.wav", float_wav(self.signal, rate=10))
        self.call("sox", "in.wav", "-b", 16, "whole.flac", "repeat", 9)
        self.put("cut.flac", self.get("whole.flac")[:-5000])
        causes = {"gone.wav": "No such file", "empty.wav": "empty", "text.wav": "as audio", ".": "folder"}
        for name, cause in (causes | {"slow.wav": "rate", "cut.flac": "cut.flac is"}).items():
            with self.subTest(name):
                self.refuse(1, cause, "render", "wire.nam", name, "out.wav")

    def test_a_recording_that_was_cut_short_plays_with_a_warning(self) -> None:
        self.put("cut.wav", self.get("in.wav")[:-4000])
        self.assertIn(b"cut short", self.tactus("render", "wire.nam", "cut.wav", "out.wav", "--raw").stderr)
        self.assertEqual(self.read_wav("out.wav")[2], self.signal[:-1000])
        for name in "long.aiff", "long.ogg":
            self.call("sox", "-n", name, "synth", 3, "noise")
            self.put(name, self.get(name)[:-3000])
            self.assertIn(b"cut short", self.tactus("render", "wire.nam", name, "out.wav").stderr)
        self.put("header.wav", self.get("in.wav")[:44])
        self.refuse(1, "cut short", "render", "wire.nam", "header.wav", "new.wav")


class Writing(CliTest):
    def decode(self, name: str) -> list[float]:
        return list(array.array("f", self.call("sox", name, "-t", "f32", "-").stdout))

    def test_the_name_and_bits_choose_the_format(self) -> None:
        wanted = [("a.wav", bits, b"RIFF") for bits in ("16", "24", "32", "32i")]
        wanted += [
            ("a.aiff", "16", b"FORM"),
            ("a.aif", "24", b"FORM"),
            ("a.flac", "16", b"fLaC"),
            ("a.FLAC", "24", b"fLaC"),
        ]
        for name, bits, magic in wanted:
            with self.subTest(name=name, bits=bits):
                self.tactus("render", "wire.nam", "in.wav", name, "--raw", "--bits", bits)
                self.assertEqual(self.get(name)[:4], magic)
                self.assertEqual(self.call("sox", "--info", "-b", name).stdout.strip(), bits[:2].encode())
                self.assertEqual(self.decode(name), self.signal)

    def test_every_format_reads_back_in_place_and_at_full_length(self) -> None:
        for ending in "aiff", "caf", "flac", "rf64", "w64", "ogg", "opus", "mp3":
            with self.subTest(ending):
                self.tactus("render", "wire.nam", "in.wav", f"a.{ending}", "--raw")
                error = error_db(self.render("wire.nam", f"a.{ending}", "--raw"), self.signal)
                self.assertLess(error, -20 if ending in ("ogg", "opus", "mp3") else -190)

    def test_clipping_saturates_and_is_reported(self) -> None:
        self.put("loud.wav", float_wav([0.5, 2.0, -1.5, -1.0]))
        said = self.tactus("render", "wire.nam", "loud.wav", "a.wav", "--raw", "--bits", 16).stderr
        self.assertIn(b"2 samples are over full scale, by up to 6.0 dB", said)
        self.assertEqual(self.decode("a.wav"), [0.5, 32767 / 32768, -1.0, -1.0])
        self.assertEqual(self.render("wire.nam", "loud.wav", "--raw"), [0.5, 2.0, -1.5, -1.0])

    def test_formats_that_do_not_exist(self) -> None:
        self.refuse(2, ".xyz", "render", "wire.nam", "in.wav", "a.xyz")
        self.refuse(2, "--bits", "render", "wire.nam", "in.wav", "a.flac", "--bits", 32)
        self.refuse(2, "--bits", "render", "wire.nam", "in.wav", "a.ogg", "--bits", 16)
        self.put("three.wav", float_wav(tone(100, 3), 3))
        self.refuse(1, "3 channels", "render", "wire.nam", "three.wav", "a.mp3")

    def test_pipes(self) -> None:
        stereo = floats(tone(10_000, 2))
        done = self.tactus("render", "wire.nam", "-", "-", "--raw", "--rate", RATE, "--channels", 2, input=stereo)
        self.assertTrue(done.stdout == stereo)
        self.tactus("render", "wire.nam", "-", "out.wav", "--raw", input=self.get("in.wav"))
        self.assertEqual(self.read_wav("out.wav"), (RATE, 1, self.signal))
        self.refuse(1, "--rate", "render", "wire.nam", "-", "new.wav", input=stereo)


class Safety(CliTest):
    def test_no_input_is_overwritten(self) -> None:
        original = self.get("in.wav")
        (self.folder / "soft.wav").symlink_to("in.wav")
        os.link(self.folder / "in.wav", self.folder / "hard.wav")
        self.put("cabinet.wav", float_wav([1.0]))
        for output in "in.wav", "./in.wav", "soft.wav", "hard.wav", ".", "cabinet.wav":
            self.refuse(2, "overwrite", "render", "wire.nam", "in.wav", output, "--ir", "cabinet.wav")
        with (self.folder / "in.wav").open("rb") as redirected:
            self.refuse(2, "overwrite", "render", "wire.nam", "-", "in.wav", stdin=redirected)
        self.assertEqual(self.get("in.wav"), original)

    def test_a_replaced_file_keeps_its_link_and_permissions(self) -> None:
        self.put("real.wav", "old")
        (self.folder / "real.wav").chmod(0o600)
        (self.folder / "out.wav").symlink_to("real.wav")
        self.render("wire.nam", "in.wav", "--raw")
        self.assertEqual(self.read_wav("real.wav")[2], self.signal)
        self.assertEqual((self.folder / "real.wav").stat().st_mode & 0o777, 0o600)
        (self.folder / "real.wav").chmod(0o400)
        self.refuse(1, "read-only", "render", "wire.nam", "in.wav", "out.wav")

    def test_running_out_of_room_keeps_the_old_file(self) -> None:
        def limit_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        for name in "old.wav", "old.flac", "old.ogg", "old.mp3":
            self.put(name, "old")
            self.refuse(1, "too large", "render", "wire.nam", "in.wav", name, preexec_fn=limit_size)
            self.assertEqual(self.get(name), b"old")
        self.refuse(1, "No such file", "render", "wire.nam", "in.wav", "nowhere/out.wav")

    def test_an_interruption_keeps_the_old_file(self) -> None:
        self.put("old.wav", "old")
        before = self.names()
        command = [TACTUS, "render", "wire.nam", "-", "old.wav", "--rate", str(RATE)]
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
        self.addCleanup(signal.signal, signal.SIGINT, inherited)
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE) as process:
                while self.names() == before and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(number)
                self.assertEqual(process.wait(60), -number)
            self.assertEqual((self.names(), self.get("old.wav")), (before, b"old"))

    @unittest.skipIf(SANITIZED or not os.path.exists("/proc/self/status"), "needs Linux's own count of memory")
    def test_memory_does_not_grow_with_the_input(self) -> None:
        command = [TACTUS, "render", "wire.nam", "-", "-", "--rate", str(RATE)]
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            assert process.stdin
            peaks_kb = []
            for megabytes in 2, 30:
                process.stdin.write(bytes(megabytes << 20))
                with open(f"/proc/{process.pid}/status") as status:
                    peaks_kb += [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        self.assertEqual(process.returncode, 0)
        self.assertLess(peaks_kb[1] - peaks_kb[0], 4000)


if __name__ == "__main__":
    unittest.main()
