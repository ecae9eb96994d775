"""What is installed and packaged works away from the build, and asks little of the system."""

import os
import re
import tarfile
import unittest
from pathlib import Path

from harness import PROJECT, CliTest, floats

BUILD, CMAKE, CPACK = (os.environ[name] for name in ("TACTUS_BUILD", "CMAKE", "CPACK"))
CONTENTS = (
    "bin/tactus",
    "bin/tactus-standalone",
    "include/tactus/Tactus.h",
    "lib/vst3/Tactus.vst3/Contents/*/Tactus.so",
    "lib/lv2/Tactus.lv2/libTactus.so",
    "lib/lv2/Tactus.lv2/manifest.ttl",
    "lib*/**/TactusConfig.cmake",
    "share/applications/tactus.desktop",
    "share/icons/hicolor/scalable/apps/tactus.svg",
)
DESKTOP_LIBRARIES = r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|asound|fontconfig|freetype|sndfile|z|png16)\.so\.\d+"


class Packages(CliTest):
    def check_tree(self, prefix: Path) -> None:
        for pattern in CONTENTS:
            self.assertTrue(list(prefix.glob(pattern)), pattern)
        self.call(prefix / "bin/tactus", "render", "wire.nam", "in.wav", "out.wav", "--raw")
        self.assertEqual(self.read_wav("out.wav")[2], self.signal)

    def exports(self, binary: Path) -> set[str]:
        return set(
            self.call("nm", "-DC", "--defined-only", "--format=just-symbols", binary).stdout.decode().splitlines()
        )

    def install(self) -> Path:
        prefix = self.folder / "a prefix"
        self.call(CMAKE, "--install", BUILD, "--prefix", prefix)
        return prefix

    def test_the_installed_files(self) -> None:
        prefix = self.install()
        self.check_tree(prefix)
        self.assertEqual(self.call("desktop-file-validate", prefix / "share/applications/tactus.desktop").stdout, b"")
        own = {
            symbol for symbol in self.exports(next(prefix.rglob("libtactus.so"))) if "std::" not in symbol.split("(")[0]
        }
        self.assertEqual(
            {symbol.rsplit("(")[0].rsplit("::", 1)[0] for symbol in own}, {"tactus::Model", "tactus::Stream"}
        )

        for binary in [*prefix.rglob("*.so"), *prefix.glob("bin/*")]:
            headers = self.call("readelf", "--dynamic", binary).stdout.decode()
            needed = re.findall(r"NEEDED.*\[(.*)\]", headers)
            self.assertIn("libc.so.6", needed)
            self.assertEqual([name for name in needed if not re.fullmatch(DESKTOP_LIBRARIES, name)], [], binary.name)
            self.assertNotRegex(headers, "RPATH|RUNPATH")

    def test_the_example_builds_against_the_installed_library(self) -> None:
        example = PROJECT / "Tests/library/example"
        self.call(CMAKE, "-G", "Ninja", "-S", example, "-B", "example", f"-DCMAKE_PREFIX_PATH={self.install()}")
        self.call(CMAKE, "--build", "example")
        model = PROJECT / "Resources/Models/declipper.onnx"
        played = self.call("example/example", model, input=floats(self.signal))
        self.assertIn(
            f"latency: {self.report('inspect', model, '--rate', 48000)['latency_samples']} ", played.stderr.decode()
        )
        self.assertTrue(played.stdout == floats(self.render(str(model), "in.wav", "--raw", "--no-align")))
        self.assertIn((example / "Example.cpp").read_text(), (PROJECT / "docs/library.md").read_text())

    def test_another_project_gets_only_the_library(self) -> None:
        """Compiles the example but does not link it, which would build the engine again."""
        example = PROJECT / "Tests/library/example"
        project = (example / "CMakeLists.txt").read_text()
        self.put("CMakeLists.txt", re.sub(r"find_package\(.*\)", f'add_subdirectory("{PROJECT}" tactus)', project))
        self.put("Example.cpp", (example / "Example.cpp").read_text())
        self.call(CMAKE, "-G", "Ninja", "-S", ".", "-B", "build")
        self.call(CMAKE, "--build", "build", "--target", "CMakeFiles/example.dir/Example.cpp.o")
        rules = self.get("build/build.ninja").decode()
        self.assertIn("libtactus.a", rules)
        self.assertIsNone(re.search("juce_|sndfile|Catch2|tactus_cli", rules))

    def test_the_packages(self) -> None:
        self.call(CPACK, "--config", f"{BUILD}/CPackConfig.cmake", "-B", self.folder)
        with tarfile.open(next(self.folder.glob("tactus-*.tar.gz"))) as archive:
            archive.extractall(self.folder / "tarball")
        self.check_tree(next((self.folder / "tarball").iterdir()))
        if os.path.exists("/etc/debian_version"):
            package = next(self.folder.glob("tactus_*.deb"))
            self.call("dpkg-deb", "--extract", package, "deb")
            self.check_tree(self.folder / "deb/usr")
            self.assertIn(b"libsndfile1", self.call("dpkg-deb", "--field", package, "Depends").stdout)


if __name__ == "__main__":
    unittest.main()
