"""Tests scripts/check_includes.py on small made-up trees."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / "scripts/check_includes.py"
FOLDERS = ["base", "ir", "plan", "ops", "lang/text", "codec", "run", "api", "gl", "c"]
BACK_ENDS = ["cpu", "reference", "cuda", "cuda/runtime/compiler"]
HEADERS = [
    "include/pixfuse/view.hpp",
    "apps/cli/files.hpp",
    *(f"src/{name}/a.hpp" for name in FOLDERS),
    *(f"src/backend/{name}/a.hpp" for name in BACK_ENDS),
]


class Tree:
    """A project in a temporary folder, which lasts until the test ends."""

    def __init__(self, test, files):
        folder = tempfile.TemporaryDirectory()
        test.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.build = self.root / "build/release"
        for name, text in files.items():
            self.write(name, text)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def compile(self, *names):
        """Compiles the sources, and lists the commands as CMake does."""
        self.build.mkdir(parents=True, exist_ok=True)
        entries = []
        for index, name in enumerate(names):
            file = str(self.root / name)
            words = ["c++", f"-I{self.root}/include", "-o", f"{index}.o", "-c", file]
            subprocess.run(words, cwd=self.build, check=True)
            entries.append({"directory": str(self.build), "command": " ".join(words), "file": file})
        (self.build / "compile_commands.json").write_text(json.dumps(entries))

    def check(self, *options):
        command = [sys.executable, CHECKER, self.root, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Includes(unittest.TestCase):
    def including(self, file, header):
        files = dict.fromkeys(HEADERS, "") | {file: f"#include <vector>\n#include {header}\n"}
        return Tree(self, files).check()

    def test_a_folder_may_include_itself_and_what_is_below(self):
        for file, header in [
            ("src/ops/tone/b.cpp", '"ops/a.hpp"'),
            ("src/ops/b.cpp", '"lang/text/a.hpp"'),
            ("src/backend/cuda/box/b.cpp", '"backend/cuda/runtime/compiler/a.hpp"'),
            ("src/codec/png/b.cpp", '"backend/cuda/runtime/compiler/a.hpp"'),
            ("src/run/b.cpp", '"backend/cpu/a.hpp"'),
            ("src/gl/b.cpp", '"api/a.hpp"'),
            ("src/c/b.cpp", '"gl/a.hpp"'),
            ("src/base/b.cpp", "<pixfuse/view.hpp>"),
            ("include/pixfuse/b.hpp", "<pixfuse/view.hpp>"),
            ("apps/cli/b.cpp", '"files.hpp"'),
            ("examples/b.c", "<pixfuse/view.hpp>"),
        ]:
            with self.subTest(file=file):
                done = self.including(file, header)
                self.assertEqual((done.returncode, done.stdout), (0, ""))

    def test_any_other_include_fails_by_file_and_line(self):
        for file, header in [
            ("src/lang/text/b.cpp", '"ops/a.hpp"'),
            ("src/ir/b.hpp", '"plan/a.hpp"'),
            ("src/plan/b.hpp", '"backend/cpu/a.hpp"'),
            ("src/ops/b.cpp", '"backend/cuda/runtime/compiler/a.hpp"'),
            ("src/backend/cpu/b.cpp", "<ops/a.hpp>"),
            ("src/backend/cuda/kernels/b.cuh", '"../../../ops/a.hpp"'),
            ("src/backend/cuda/b.cpp", '"backend/cpu/a.hpp"'),
            ("src/backend/cuda/runtime/b.cpp", '"backend/cuda/a.hpp"'),
            ("src/backend/reference/b.cpp", '"backend/cpu/a.hpp"'),
            ("src/backend/cpu/b.cpp", '"backend/reference/a.hpp"'),
            ("src/codec/png/b.cpp", '"backend/cuda/a.hpp"'),
            ("src/codec/b.cpp", '"ir/a.hpp"'),
            ("src/api/b.cpp", '"gl/a.hpp"'),
            ("src/gl/b.cpp", '"c/a.hpp"'),
            ("include/pixfuse/b.h", '"base/a.hpp"'),
            ("apps/cli/b.cpp", '"base/a.hpp"'),
            ("apps/viewer/b.cpp", '"../cli/files.hpp"'),
            ("bindings/python/native/b.cpp", '"base/a.hpp"'),
            ("examples/b.cu", '"../src/base/a.hpp"'),
        ]:
            with self.subTest(file=file, header=header):
                done = self.including(file, header)
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"{file}:2: includes ", done.stdout)


class Folders(unittest.TestCase):
    def test_a_new_folder_needs_a_layer(self):
        for folder, layer in [("src/novel", "src/novel"), ("src/backend/metal", "src/backend")]:
            done = Tree(self, {f"{folder}/a.cpp": ""}).check()
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"{layer} has no layer", done.stdout)

    def test_a_folder_may_have_26_files_besides_its_folders(self):
        tree = Tree(self, {f"src/codec/png/{number}.cpp": "" for number in range(26)})
        tree.write("src/codec/png/gpu/a.cpp", "")
        self.assertEqual(tree.check().returncode, 0)
        tree.write("src/codec/png/notes.txt", "")
        done = tree.check()
        self.assertEqual(done.returncode, 1)
        self.assertIn("src/codec/png: has 27 files", done.stdout)

    def test_a_tree_without_sources_does_not_pass(self):
        done = Tree(self, {}).check()
        self.assertEqual(done.returncode, 2)
        self.assertIn("has no source files", done.stderr)


class Calls(unittest.TestCase):
    def calling(self, caller, definer, definition="int width() { return 1; }"):
        """A tree in which one source calls another through a public header."""
        include = "#include <pixfuse/image.hpp>\n"
        header = "int width();\ninline int area() { return width() * width(); }\n"
        tree = Tree(self, {"include/pixfuse/image.hpp": header})
        tree.write(caller, include + "int call() { return area(); }\n")
        tree.write(definer, include + definition)
        tree.compile(caller, definer)
        return tree

    def test_a_call_downwards_passes(self):
        done = self.calling("src/run/a.cpp", "src/codec/a.cpp").check()
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))

    def test_a_call_upwards_fails_and_names_the_function(self):
        done = self.calling("src/codec/a.cpp", "src/run/a.cpp").check()
        self.assertEqual(done.returncode, 1)
        self.assertIn("src/codec/a.cpp: uses width() from src/run/a.cpp", done.stdout)

    def test_a_unity_object_belongs_to_the_folder_of_its_sources(self):
        tree = self.calling("src/codec/png/a.cpp", "src/run/a.cpp")
        unity = "build/release/Unity/unity_0_cxx.cxx"
        tree.write(unity, f'#include "{tree.root}/src/codec/png/a.cpp"\n')
        tree.compile(unity, "src/run/a.cpp")
        self.assertIn("src/codec/png: uses width() from src/run/a.cpp", tree.check().stdout)

    def test_a_weak_definition_belongs_to_no_folder(self):
        weak = "[[gnu::weak]] int width() { return 1; }"
        self.assertEqual(self.calling("src/codec/a.cpp", "src/run/a.cpp", weak).check().stdout, "")

    def test_the_embedded_kernels_belong_to_the_cuda_runtime(self):
        generated = "build/release/src/generated/kernel_files.cpp"
        for caller, status in [("src/backend/cuda/runtime/a.cpp", 0), ("src/plan/a.cpp", 1)]:
            self.assertEqual(self.calling(caller, generated).check().returncode, status)

    def test_calls_are_skipped_without_a_build_unless_one_is_named(self):
        tree = Tree(self, {"src/base/a.cpp": ""})
        done = tree.check()
        self.assertEqual(done.returncode, 0)
        self.assertIn("calls: skipped", done.stderr)
        self.assertEqual(tree.check("--build", tree.build).returncode, 2)

    def test_an_object_older_than_its_source_is_not_trusted(self):
        tree = self.calling("src/run/a.cpp", "src/codec/a.cpp")
        self.assertEqual(tree.check("--build", tree.build).returncode, 0)
        os.utime(tree.build / "0.o", (0, 0))
        self.assertIn("calls: partly skipped", tree.check().stderr)
        done = tree.check("--build", tree.build)
        self.assertEqual(done.returncode, 2)
        self.assertIn("no up-to-date build of src/run/a.cpp", done.stderr)


if __name__ == "__main__":
    unittest.main()
