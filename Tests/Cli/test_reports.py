"""`inspect`, `bench` and `verify`."""

import json
import re
import unittest

from harness import RATE, CliTest, linear_model
from onnx_files import listed, node, onnx_model, weights

STEERING = 'a\x1b[2J\x07\r\nb\x7f\x9b\u202ec\\"&lt;'


def centred_filter(name: str) -> bytes:
    """Five taps that look two samples ahead, then a Tanh."""
    nodes = node("Conv", name, "x w", "c", listed("pads", 2, 2)), node("Tanh", "squash", "c", "y")
    return onnx_model([1, 1, "T"], *nodes, weights("w", [1, 1, 5], [1, 2, 3, 2, 1]))


class Inspect(CliTest):
    def test_the_latency_is_traced_to_its_node(self) -> None:
        self.put("filter.onnx", centred_filter("smooth"))
        facts = self.report("inspect", "filter.onnx")
        wanted = {"latency_samples": 2, "receptive_field_samples": 5, "tail_samples": 2, "sample_rate": None}
        self.assertEqual({key: facts[key] for key in wanted}, wanted)
        added = {each["name"]: each["added_delay_samples"] for each in facts["nodes"] if each["added_delay_samples"]}
        self.assertEqual(added, {"smooth": 2})
        text = self.tactus("inspect", "filter.onnx").stdout.decode()
        self.assertRegex(text, r"\+2 +2 .* smooth \(Conv\)")
        self.assertIn("host's rate", text)
        self.assertRegex(
            self.tactus("inspect", "filter.onnx", "--dot").stdout.decode(), r"(?s)smooth\\ndelay 2 \(\+2\).*->"
        )

    def test_resampling_adds_latency(self) -> None:
        self.assertEqual(self.report("inspect", "wire.nam")["latency_samples"], 0)
        facts = self.report("inspect", "wire.nam", "--rate", 44100)
        self.assertGreater(facts["latency_samples"], 0)
        self.assertEqual(facts["latency_samples"], facts["resampler_latency_samples"])
        self.assertEqual(
            self.report("inspect", "wire.nam", "--rate", 44100, "--model-rate", 44100)["latency_samples"], 0
        )

    def test_a_files_text_cannot_steer_the_terminal(self) -> None:
        self.put("odd.nam", linear_model([1], name=STEERING, modeled_by="Jürgen 音"))
        self.put("odd.onnx", centred_filter(STEERING))
        self.put("unknown.onnx", onnx_model([1, "T"], node(STEERING, STEERING, "x", "y")))
        shown = [self.tactus("inspect", *words).stdout for words in (["odd.nam"], ["odd.onnx"], ["odd.onnx", "--dot"])]
        shown += [
            self.tactus("inspect", "odd.nam", "--json").stdout,
            self.tactus("inspect", "unknown.onnx", status=1).stderr,
        ]
        for text in shown:
            self.assertIn(b"[2J", text)
            self.assertIsNone(re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|\nb", text.decode()))
        self.assertIn("Jürgen 音", shown[0].decode())
        self.assertIn(rb"c\\\"&amp;lt;", shown[2])
        self.assertEqual(json.loads(shown[3])["name"], STEERING)

    def test_a_spectral_model_gets_a_sidecar_that_works(self) -> None:
        self.put("bins.onnx", onnx_model([1, 257, "frames", 2], node("Identity", "same", "x", "y")))
        said = self.tactus("inspect", "bins.onnx", status=1).stderr.decode()
        self.assertIn("bins.tactus.json", said)
        sidecar = said[said.rindex("\n{") :]
        self.assertEqual(json.loads(sidecar)["stft"]["size"], 512)
        self.put("bins.tactus.json", sidecar)
        self.assertTrue(self.report("verify", "bins.onnx")["passed"])


class Bench(CliTest):
    def test_the_figures_are_consistent(self) -> None:
        options = ("--block", 100, "--channels", 2, "--rate", 44100, "--chain", "--signal", "denormal")
        for words, wanted in ((), (64, 1, RATE)), (options, (100, 2, 44100)):
            figures = self.report("bench", "wire.nam", "--seconds", 0.05, *words)
            self.assertEqual((figures["block_samples"], figures["channels"], figures["host_rate"]), wanted)
            self.assertAlmostEqual(figures["ns_per_sample"] * figures["real_time_factor"] * wanted[2] / 1e9, 1)
            self.assertTrue(0 <= figures["median_block_us"] <= figures["p999_block_us"] <= figures["worst_block_us"])
            self.assertTrue(0 <= figures["own_p999_block_us"] <= figures["worst_block_us"])
        self.assertIn(b"ns per sample", self.tactus("bench", "factory:declipper", "--seconds", 0.05).stdout)


class Verify(CliTest):
    def test_models_that_stream_exactly(self) -> None:
        self.put("filter.onnx", centred_filter("smooth"))
        for model in "wire.nam", "filter.onnx", "factory:overdrive", "factory:declipper":
            with self.subTest(model):
                result = self.report("verify", model)
                self.assertLess(result["error_db"], -80)
                self.assertEqual(result["measured_latency_samples"], self.report("inspect", model)["latency_samples"])

    def test_a_model_that_loses_its_signal_in_float32_fails(self) -> None:
        nodes = [node("Add", "lift", "x k", "a"), node("Abs", "keep", "a", "b"), node("Sub", "drop", "b k", "y")]
        self.put("lossy.onnx", onnx_model([1, "T"], *nodes, weights("k", [], [1e5])))
        self.refuse(1, "differs", "verify", "lossy.onnx")

    def test_silence_proves_nothing(self) -> None:
        self.put("mute.nam", linear_model([0]))
        self.refuse(1, "nothing to compare", "verify", "mute.nam")


if __name__ == "__main__":
    unittest.main()
