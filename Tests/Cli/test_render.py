"""What `tactus render` does to the sound, and to many files at once."""

import os
import pty
import subprocess
import unittest

from harness import RATE, TACTUS, CliTest, error_db, float_wav, linear_model, tone

UNFILTERED = ("--set", "dc_filter=off")


class Sound(CliTest):
    def test_the_latency_is_removed_or_kept(self) -> None:
        for rate in RATE, 44100:
            self.put("in.wav", float_wav(self.signal, rate=rate))
            latency = self.report("inspect", "factory:declipper", "--rate", rate)["latency_samples"]
            self.assertGreater(latency, 0)
            aligned = self.render("factory:declipper", "in.wav")
            self.assertEqual(len(aligned), len(self.signal))
            for block in 1, 37, 200_000, "random":
                late = self.render("factory:declipper", "in.wav", "--no-align", "--block", block)
                self.assertLess(error_db(late[latency:], aligned[:-latency]), -100)

    def test_the_dry_signal_lines_up(self) -> None:
        for setting in "mix=0", "bypass=on":
            self.assertEqual(self.render("factory:declipper", "in.wav", "--set", setting), self.signal)

    def test_a_stated_delay_is_removed(self) -> None:
        self.put("late.nam", linear_model([0, 0, 0, 1]))
        self.assertEqual(self.render("late.nam", "in.wav", "--raw", "--model-delay", 3), self.signal)

    def test_the_model_rate_can_be_overridden(self) -> None:
        self.put("late.nam", linear_model([0] * 10 + [1]))
        slowed = self.render("late.nam", "in.wav", "--raw", "--model-rate", RATE // 2)
        self.assertLess(error_db(slowed[520:-480], self.signal[500:-500]), -35)

    def test_captures_are_matched_in_loudness_unless_raw(self) -> None:
        self.put("quiet.nam", linear_model([1], loudness=-38))
        matched = self.render("quiet.nam", "in.wav", *UNFILTERED)
        self.assertLess(error_db(matched, [10 * sample for sample in self.signal]), -100)
        self.assertEqual(self.render("quiet.nam", "in.wav", "--raw"), self.signal)

    def test_parameters_hold_from_the_first_sample(self) -> None:
        quiet = self.render("wire.nam", "in.wav", *UNFILTERED, "--set", "output=-26", "--set", "input=+6")
        self.assertLess(error_db(quiet, [sample / 10 for sample in self.signal]), -100)

    def test_a_knob_goes_by_its_id_name_or_number(self) -> None:
        (knob,) = self.report("inspect", "factory:overdrive")["knobs"]
        driven = self.render("factory:overdrive", "in.wav", "--set", "knob1=1")
        self.assertGreater(error_db(driven, self.render("factory:overdrive", "in.wav")), -40)
        for name in knob["id"], knob["name"].upper():
            self.assertEqual(self.render("factory:overdrive", "in.wav", "--set", f"{name}={knob['max']}"), driven)

    def test_an_impulse_response_and_its_tail(self) -> None:
        self.put("cabinet.wav", float_wav([0] * 300 + [0.5]))
        wanted = [0.0] * 300 + [sample / 2 for sample in self.signal]
        cut = self.render("wire.nam", "in.wav", *UNFILTERED, "--ir", "cabinet.wav")
        self.assertLess(error_db(cut, wanted[:-300]), -100)
        whole = self.render("wire.nam", "in.wav", *UNFILTERED, "--ir", "cabinet.wav", "--tail")
        self.assertLess(error_db(whole[: len(wanted)], wanted), -100)
        self.assertEqual(len(self.render("factory:declipper", "in.wav", "--tail-seconds", 0.5)), 6000 + RATE // 2)

    def test_unusable_impulse_responses(self) -> None:
        for samples, cause in ([], "no samples"), ([float("nan")], "NaN"), ([0.0] * (11 * RATE), "longer than 10"):
            self.put("cabinet.wav", float_wav(samples))
            self.refuse(1, cause, "render", "wire.nam", "in.wav", "out.wav", "--ir", "cabinet.wav")

    def test_the_built_in_audio_plays(self) -> None:
        self.assertGreater(max(self.render("factory:overdrive", "factory:demo")), 0.05)


class ManyFiles(CliTest):
    def test_a_bad_file_does_not_stop_the_others(self) -> None:
        for count in range(1, 6):
            self.put(f"take.{count}.wav", float_wav(tone(1000 * count)))
        self.put("take.2.wav", "not audio, though it is long enough")
        takes = sorted(name for name in self.names() if name.startswith("take"))
        said = self.tactus("render", "wire.nam", *takes, "new/folder/", "--raw", "--jobs", 3, status=1).stderr
        self.assertIn(b"take.2.wav", said)
        self.assertIn(b"1 of 5 files failed", said)
        self.assertEqual(len(os.listdir(self.folder / "new/folder")), 4)
        for count in 1, 3, 4, 5:
            self.assertEqual(self.read_wav(f"new/folder/take.{count}.wav")[2], tone(1000 * count))

    def test_the_format_can_be_chosen(self) -> None:
        self.tactus("render", "wire.nam", "in.wav", ".", "--format", "flac")
        self.assertEqual(self.get("in.flac")[:4], b"fLaC")

    def test_outputs_that_would_be_lost(self) -> None:
        self.put("in.aiff", self.get("in.wav"))
        self.refuse(2, "both", "render", "wire.nam", "in.wav", "in.aiff", "out/")
        self.refuse(2, "folder", "render", "wire.nam", "in.wav", "in.aiff", "out.wav")

    def test_progress_shows_only_on_a_terminal(self) -> None:
        self.assertEqual(self.tactus("render", "wire.nam", "in.wav", "out.wav").stderr, b"")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        os.set_blocking(screen, False)
        subprocess.run(
            [TACTUS, "render", "wire.nam", "in.wav", "out.wav"], cwd=self.folder, stderr=terminal, check=True
        )
        self.assertIn(b"100%", os.read(screen, 1000))


class Usage(CliTest):
    def test_wrong_usage_exits_with_2(self) -> None:
        render = "render wire.nam in.wav out.wav"
        causes = {
            "": "render",
            "play": "play",
            "render wire.nam in.wav": "FILES",
            f"{render} --loud": "--loud",
            f"{render} --block 0": "--block",
            f"{render} --block 1.5": "--block",
            f"{render} --model-rate nan": "--model-rate",
            f"{render} --set bass": "NAME=VALUE",
            f"{render} --set bass=11": "0 to 10",
            f"{render} --set bass=1,5": "0 to 10",
            f"{render} --set output_mode=loud": "raw, matched, calibrated",
            f"{render} --set knobs.0=1": "knobs.0",
            f"{render} --set knob1=1": "knob1",
            f"{render} --raw --ir in.wav": "--ir",
            "inspect wire.nam --json --dot": "--dot",
            "bench wire.nam --block random": "--block",
        }
        for command, cause in causes.items():
            with self.subTest(command):
                self.refuse(2, cause, *command.split())

    def test_an_unusable_model_exits_with_1(self) -> None:
        self.put("empty.onnx", b"")
        self.put("cut.nam", self.get("wire.nam")[:40])
        self.put("other.json", '{"name": "a package"}')
        for model in "gone.nam", "empty.onnx", "cut.nam", "other.json", ".", "factory:nothing":
            with self.subTest(model):
                self.refuse(1, f"{model}: ", "render", model, "in.wav", "out.wav")
                self.refuse(1, f"{model}: ", "inspect", model)

    def test_help_and_version(self) -> None:
        self.assertRegex(self.tactus("--version").stdout, rb"^tactus \d+\.\d+\.\d+\n$")
        self.assertIn(b"verify", self.tactus("--help").stdout)
        self.assertIn(b"interface_level", self.tactus("render", "--help").stdout)


if __name__ == "__main__":
    unittest.main()
