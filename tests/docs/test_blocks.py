"""That each of the manual's blocks has a test; its shell and pipeline text; and its links."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from blocks import BLOCKS, HERE, PAGES, ROOT

PIXFUSE = Path(os.environ["PIXFUSE"])
SAMPLE = ROOT / "examples/sample.png"

# The files that may take a language's blocks, by naming them in quotes.
TAKERS = {
    "bat": ["tests/docs/test_blocks.py"],
    "c": ["tests/docs/c_blocks.c"],
    "cmake": ["scripts/test-install"],
    "cpp": ["tests/docs/cpp_test.cpp", "tests/docs/fade.cpp", "tests/docs/test_blocks.py"],
    "csharp": ["tests/docs/ManualTests.cs.in"],
    "cuda": ["tests/docs/cuda_test.cu"],
    "python": ["tests/docs/test_python.py"],
    "sh": ["tests/docs/test_blocks.py", "scripts/test-install"],
    "text": ["tests/docs/test_blocks.py", "tests/docs/cpp_test.cpp"],
}
DIAGRAMS = ["architecture/architecture.text"]
NOT_RUN = {
    "adding-an-operator/the-reference.sh": "it builds, and rewrites the manual",
    "dask/clusters.sh": "it needs several machines",
    "dotnet/net.sh": "it needs a project of the reader's",
    "gpu/gpu-set-up.sh": "it installs",
    "install/in-your-build-2.sh": "it installs",
    "own-kernels/your-own-kernels.sh": "it needs an installed library and a GPU",
    "python/python.sh": "it installs",
    "windows/from-visual-studio.bat": "it needs Visual Studio",
    "windows/from-visual-studio-2.bat": "it needs Visual Studio",
}


class Pages(unittest.TestCase):
    def test_something_takes_each_block(self):
        for name, block in BLOCKS.items():
            if block.language == "pipeline" or name in DIAGRAMS:
                continue
            place = f"{block.page}:{block.line}"
            with self.subTest(name):
                self.assertIn(block.language, TAKERS, f"{place}: no test takes this language")
                files = TAKERS[block.language]
                self.assertTrue(
                    any(f'{name}"' in (ROOT / file).read_text() for file in files),
                    f'{place}: add a test of "{name}" to {" or ".join(files)}',
                )

    def test_each_link_leads_somewhere(self):
        def prose(page):
            return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))

        for page in PAGES:
            for link in re.findall(r"\]\((?!https://)([\w./#-]+)\)", prose(page)):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                with self.subTest(f"{page.name}: {link}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall(r"(?m)^#+ (.*)", prose(target).lower())
                        anchors = [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
                        self.assertIn(anchor, anchors)


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *words, status=0, given="", **variables):
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | {"PATH": f"{PIXFUSE.parent}:{os.environ['PATH']}"} | variables,
            input=given,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.assertEqual(done.returncode, status, (words, done.stdout, done.stderr))
        return done

    def shell(self, text, **variables):
        return self.start("bash", "-euo", "pipefail", "-c", text, **variables)

    def pictures(self, *names):
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SAMPLE, self.folder / name)

    def files_in(self, name):
        top = self.folder / name
        return sorted(str(path.relative_to(top)) for path in top.rglob("*.*"))

    def test_each_line_of_pipeline_text_runs(self):
        blocks = [block for block in BLOCKS.values() if block.language == "pipeline"]
        steps = json.loads(self.start(PIXFUSE, "ops", "--json").stdout)
        measuring = [step["name"] for step in steps if step["measures"]]
        self.assertGreater(len(blocks), len(steps))
        for line in "".join(block.text for block in blocks).splitlines():
            words = []
            for name in re.findall(r"\$(\w+)", line):
                is_picture = name in ("before", "other")
                words += ["--with", f"{name}={SAMPLE}"] if is_picture else ["--set", f"{name}=1"]
            with self.subTest(line):
                if re.match(r"\w+", line.split(" | ")[-1])[0] not in measuring:
                    words += ["-o", "out.npy"]
                self.start(PIXFUSE, "run", line, SAMPLE, *words)

    def test_the_readmes_commands_are_those_of_ci_and_make_its_picture(self):
        run, test = BLOCKS["readme/pixfuse.sh"].text.splitlines()
        self.assertIn(f'"$root/{test}"', (ROOT / ".ci/run").read_text().splitlines())
        self.pictures("examples/sample.png")
        self.shell(run.replace("scripts/run", "pixfuse"))
        banner = ROOT / "docs/gallery/banner.png"
        self.start(PIXFUSE, "run", "crop(328, 0, 320, 200)", banner, "-o", "second.png")
        self.start(PIXFUSE, "compare", "out.png", "second.png")

    def test_many_files(self):
        self.pictures("photos/a.png", "photos/2026/cat.png", "scans/old.png", "scans/new.png")
        (self.folder / "stamp").touch()
        os.utime(self.folder / "stamp", (2, 2))
        os.utime(self.folder / "scans/old.png", (1, 1))
        self.shell(BLOCKS["many-files/many-files.sh"].text)
        self.assertEqual(self.files_in("small"), ["a.png"])
        self.assertEqual(self.files_in("out"), ["2026/cat.jpg", "a.jpg", "new.png"])
        self.pictures("scans/more/new.png")
        self.shell(BLOCKS["many-files/many-files.sh"].text)
        self.assertIn("more/new.png", self.files_in("out"))

    def test_the_refusal_for_want_of_memory(self):
        self.start(PIXFUSE, "run", "canvas(2000, 2000)", "-o", "scan.png")
        self.pictures("small.png")
        words = ["run", "box_blur(1, border=wrap)", "scan.png", "small.png", "-o", "out/"]
        messages = self.start(PIXFUSE, *words, "--max-memory", "8M", status=1).stderr
        shown = BLOCKS["many-files/memory.text"].text
        self.assertIn(re.sub(r"\d+", "N", shown), re.sub(r"\d+", "N", messages))

    @unittest.skipUnless(shutil.which("ffmpeg"), "there is no FFmpeg")
    def test_frames(self):
        self.shell(
            "ffmpeg -f lavfi -i color=0x20c830:1920x1080:24000/1001,format=rgb24 -frames:v 3 "
            "-vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709 in.mp4"
        )
        self.shell(BLOCKS["frames/raw-frames.sh"].text)
        fields = "stream=width,height,color_space,r_frame_rate,nb_frames"
        found = self.shell(f"ffprobe -v error -show_entries {fields} -of csv=p=0 out.mp4").stdout
        self.assertEqual(found, "1920,1080,bt709,24000/1001,3\n")
        self.shell("ffmpeg -i out.mp4 -frames:v 1 -pix_fmt rgb24 -f rawvideo out.rgb")
        for shown, made in zip(
            (self.folder / "out.rgb").read_bytes(), (0x20, 0xC8, 0x30), strict=False
        ):
            self.assertAlmostEqual(shown, made, delta=3)

    @unittest.skipUnless(
        shutil.which("Xvfb") and (PIXFUSE.parent / "pixfuse-view").exists(),
        "it needs Xvfb and the viewer",
    )
    def test_the_viewer(self):
        self.pictures("photos/a.png", "photo.png")
        words = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                display = f":{int(server.stdout.readline())}"
                lines = BLOCKS["viewer/the-viewer.sh"].text.splitlines()
                for index, line in enumerate(lines):
                    command = f"unset WAYLAND_DISPLAY; {line} --screenshot {index}.bmp"
                    self.shell(command, DISPLAY=display)
                    self.assertTrue((self.folder / f"{index}.bmp").exists())
            finally:
                server.terminate()

    def test_what_cannot_be_run_here_is_well_formed(self):
        known = set(re.findall(r"[\w+.-]+", (ROOT / "scripts/setup.sh").read_text()))
        for name, reason in NOT_RUN.items():
            block = BLOCKS[name]
            with self.subTest(name):
                text = block.text.replace("\\\n", " ")
                if block.language == "sh":
                    self.start("bash", "-n", given=text)
                for packages in re.findall(r"apt install (.*)", text):
                    self.assertLessEqual(set(packages.split()), known)
                for script in re.findall(r"(?m)^scripts/\S+", text):
                    self.assertTrue(os.access(ROOT / script, os.X_OK), script)
                self.skipTest(reason)

    def test_cpp_cli_compiles_as_plain_cpp(self):
        text = BLOCKS["cpp-cli/c-cli.inc"].located().replace("^", "*").replace("gcnew", "new")
        words = ["-fsyntax-only", f"-I{ROOT}/include", "-include", HERE / "dotnet_names.hpp"]
        self.start(os.environ["CXX"], *words, "-xc++", "-", given=text)
        kind, method = re.match(
            r"Pixfuse::(\w+)::(\w+)\(", BLOCKS["cpp-cli/c-cli-2.inc"].text
        ).groups()
        source = (ROOT / f"bindings/dotnet/Drawing/{kind}.cs").read_text()
        self.assertRegex(source, rf"{method}\(this Bitmap \w+, string \w+, RunOptions \w+ = null\)")
        self.skipTest("only MSVC compiles it as C++/CLI")

    def test_the_bounds_error_has_the_headers_words(self):
        header = (ROOT / "include/pixfuse/cuda.cuh").read_text()
        message = BLOCKS["own-kernels/checking-bounds.text"].text.split(": ")[-1]
        for words in re.split(r"\d+", message.strip()):
            self.assertIn(words, header)
        self.skipTest("only a GPU gives that error")


if __name__ == "__main__":
    unittest.main()
