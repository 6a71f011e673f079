"""`pixfuse run` on folders, lists and several inputs."""

import contextlib
import json
import os
import pty
import resource
import signal
import subprocess
import time
import unittest

from command import PIXFUSE, CommandTest


def pgm(value):
    return b"P5\n1 1\n255\n" + bytes([value])


class Folders(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("in/a.pgm", pgm(1))
        self.write("in/b.c.PGM", pgm(2))
        self.write("in/deep/er/a.pgm", pgm(3))

    def test_a_folder_keeps_names_and_formats_and_is_quiet(self):
        self.pixfuse("convert", "in/a.pgm", "in/really a png.jpg", "--format", "png")
        for output in ("out/", "bare", "made/as/needed/", "out"):
            done = self.pixfuse("run", "invert", "in", "-o", output)
            self.assertEqual(done.stdout + done.stderr, b"")
            self.assertEqual(self.files_in(output), ["a.pgm", "b.c.PGM", "really a png.jpg"])
            self.assertEqual(self.read(f"{output}/b.c.PGM"), pgm(253))
            self.assertTrue(self.read(f"{output}/really a png.jpg").startswith(b"\x89PNG"))

    def test_recursion_mirrors_the_tree_but_not_its_own_output_or_a_loop(self):
        (self.folder / "in/deep/loop").symlink_to("..")
        for _ in range(2):
            self.pixfuse("run", "invert", "in/", "--recursive", "-o", "in/out/")
            self.assertEqual(self.files_in("in/out"), ["a.pgm", "b.c.PGM", "deep/er/a.pgm"])
        self.assertEqual(self.read("in/out/deep/er/a.pgm"), pgm(252))

    def test_templates_and_formats_name_the_outputs(self):
        cases = [
            (["0/{dir}/{stem}.png"], ["a.png", "b.c.png", "deep/er/a.png"], b"\x89PNG"),
            (["1/{dir}/{stem}-x.{ext}"], ["a-x.pgm", "b.c-x.PGM", "deep/er/a-x.pgm"], b"P5"),
            (["2/", "--format", "jpg"], ["a.jpg", "b.c.jpg", "deep/er/a.jpg"], b"\xff\xd8"),
            (["3/{ext}/{dir}/"], ["PGM/b.c.PGM", "pgm/a.pgm", "pgm/deep/er/a.pgm"], b"P5"),
        ]
        for number, (words, names, start) in enumerate(cases):
            self.pixfuse("run", "copy", "in", "-r", "-o", *words)
            self.assertEqual(self.files_in(str(number)), names)
            self.assertTrue(self.read(f"{number}/{names[0]}").startswith(start))
        self.pixfuse("run", "copy", "in/a.pgm", "-o", "{dir}/{stem}2.pgm")
        self.assertEqual(self.read("a2.pgm"), pgm(1))

    def test_braces_in_a_name_stay_text(self):
        self.write("odd/{stem} {ext}.pgm", pgm(5))
        self.pixfuse("run", "copy", "odd", "-o", "{draft}/{stem}.pgm")
        self.assertEqual(self.files_in("{draft}"), ["{stem} {ext}.pgm"])
        self.pixfuse("run", "copy", "in/a.pgm", "-o", "{1}.pgm")
        self.assertEqual(self.read("{1}.pgm"), pgm(1))

    def test_a_clash_is_refused_before_any_work(self):
        (self.folder / "link").symlink_to("in")
        before = self.files_in("")
        for words, parts in [
            (["in", "-r", "-o", "out/{name}"], ["in/a.pgm and in/deep/er/a.pgm", "out/a.pgm"]),
            (["in/a.pgm", "in/deep/er", "-o", "out/"], ["would both be written"]),
            (["in", "-o", "link/"], ["is an input", "--in-place"]),
            (["in", "-o", "link/", "--skip-existing"], ["is an input"]),
            (["in", "-o", "out/{base}.png"], ["{stem}"]),
            (["in", "-o", "out/{stem}{n}.png"], ["{stem}"]),
            (["in", "-o", "one.png"], ["for one output", "out/"]),
            (["in", "-o", "-"], ["for one output"]),
            (["-", "-o", "out/"], ["standard input has no name"]),
            (["in", "-o", "out/", "--max-memory", "4"], ["500M"]),
        ]:
            self.fails(2, ["run", "copy", *words], *parts)
        message = self.fails(2, ["run", "threshold($t)", "in", "-o", "out/"], "--set t=")
        self.assertEqual(message.count("\n"), 1)
        self.assertEqual(self.files_in(""), before)
        self.assertFalse((self.folder / "out").exists())

    def test_a_folder_is_done_where_no_thread_can_start(self):
        def make_stacks_too_large():
            resource.setrlimit(resource.RLIMIT_STACK, (8 << 30, 8 << 30))
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

        with open(PIXFUSE, "rb") as command:
            if b"__asan_init" in command.read():
                self.skipTest("AddressSanitizer needs more addresses")
        if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
            self.skipTest("the stack's limit can't be raised")
        process = self.start("run", "invert", "in", "-o", "out/", preexec_fn=make_stacks_too_large)
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.read("out/a.pgm"), pgm(254))
        self.assertEqual(self.read("out/b.c.PGM"), pgm(253))

    def test_bad_files_are_reported_others_skipped_and_the_rest_done(self):
        self.write("in/0 cut.pgm", b"P5 9 9 255 x")
        self.write("in/notes.txt", b"P is for picture")
        self.write("in/._a.pgm", b"\0\5\x16\7")
        self.write("in/scan", pgm(9))
        (self.folder / "in/gone.png").symlink_to("nowhere")
        os.mkfifo(self.folder / "in/pipe.png")
        done = self.pixfuse("run", "invert", "in", "-o", "out/", "--json", status=1)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual(
            [(line["input"], line["status"]) for line in lines],
            [
                ("in/0 cut.pgm", "failed"),
                ("in/a.pgm", "done"),
                ("in/b.c.PGM", "done"),
                ("in/gone.png", "failed"),
                ("in/scan", "done"),
            ],
        )
        self.assertIn("cut short", lines[0]["error"])
        self.assertRegex(done.stderr.decode(), r"3 done, 2 failed, 1 skipped .*\(in/notes.txt\)")
        self.assertEqual(self.files_in("out"), ["a.pgm", "b.c.PGM", "scan"])
        self.pixfuse("run", "invert", "in/a.pgm", "in/notes.txt", "in/deep", "-o", "globbed/")
        self.assertEqual(self.files_in("globbed"), ["a.pgm"])
        self.fails(1, ["run", "invert", "in/deep", "-o", "none/"], "no pictures", "--recursive")

    def test_a_missing_gpu_is_told_once(self):
        message = self.fails(1, ["run", "invert", "in", "-r", "-o", "out/", "--device", "cuda:99"])
        self.assertEqual(message.count("pixfuse: "), 2, message)
        self.assertIn("1 failed, 2 left undone", message)

    def test_lists_are_read_as_people_save_them(self):
        self.write("in/é f.pgm", pgm(4))
        text = "in/a.pgm\nin/é f.pgm\n"
        lists = [
            text.encode(),
            (text + "./in/a.pgm").encode(),
            text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
            text.replace("\n", "\r\n").encode("utf-16"),
            ("\ufeff" + text).encode("utf-16-be"),
            text.replace("\n", "\0").encode(),
            '"in/a.pgm"\n in/é f.pgm \n'.encode(),
        ]
        for number, given in enumerate(lists):
            self.pixfuse("run", "invert", "--files-from", "-", "-o", f"{number}/", given=given)
            self.assertEqual(self.files_in(str(number)), ["a.pgm", "é f.pgm"])
        self.pixfuse("run", "invert", "--files-from", "-", "-o", "empty/")
        self.fails(1, ["run", "invert", "--files-from", "no.txt", "-o", "out/"], "no.txt")

    def test_a_listed_name_need_not_be_utf_8(self):
        name = os.fsdecode(b"caf\xe9.pgm")
        self.write(name, pgm(4))
        self.pixfuse("run", "invert", "--files-from", "-", "-o", "out/", given=b"caf\xe9.pgm\n")
        self.assertEqual(self.read(f"out/{name}"), pgm(251))

    def test_resuming_does_only_what_is_missing(self):
        self.write("in/a-small.pgm", pgm(77))
        words = ["run", "invert", "in", "-o", "in/{stem}-small.pgm"]
        self.fails(2, words, "in/a-small.pgm is an input")
        done = self.pixfuse(*words, "--skip-existing", "--json")
        statuses = [json.loads(line)["status"] for line in done.stdout.splitlines()]
        self.assertEqual(statuses, ["exists", "done"])
        self.assertEqual(self.read("in/a-small.pgm"), pgm(77))
        self.assertEqual(self.read("in/b.c-small.pgm"), pgm(253))

    def test_in_place_and_measuring_take_folders_in_order(self):
        for number in range(200):
            self.write(f"many/{number:03}.pgm", pgm(number))
        self.pixfuse("run", "invert", "many", "many/007.pgm", "--in-place", "--threads", "8")
        lines = self.pixfuse("run", "mean", "many", "--threads", "8").stdout.decode().splitlines()
        self.assertEqual(lines, [f"many/{n:03}.pgm {255 - n}" for n in range(200)])

    def test_the_budget_refuses_what_cannot_stream_and_says_why(self):
        self.write("big.pgm", b"P5 2000 4000 255 " + bytes(8_000_000))
        limit = ["--max-memory", "6MiB", "--threads", "2"]
        self.pixfuse("run", "box_blur(5)", "big.pgm", "-o", "out.png", *limit)
        for pipeline, reason in [("box_blur(5, border=wrap)", "wrap"), ("equalize", "whole")]:
            words = ["run", pipeline, "big.pgm", "in/a.pgm", "-o", "out/", *limit]
            self.fails(1, words, "big.pgm: it needs about 16M", "is 6M", reason, "1 done")
        self.fails(1, ["run", "mean", "big.pgm", *limit], "about 8M")

    def peak_megabytes(self, *words):
        process = self.start("run", *words, "--threads", "4")
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(OSError), open(f"/proc/{process.pid}/status") as status:
                peak = max([peak, *(int(s.split()[1]) for s in status if s.startswith("VmHWM"))])
        self.assertEqual(process.returncode, 0)
        return peak / 1024

    def test_files_wait_for_room_in_the_budget(self):
        with open(PIXFUSE, "rb") as program:
            if b"__asan_init" in program.read():
                self.skipTest("AddressSanitizer's own memory hides the budget")
        self.write("big/0.pgm", b"P5 6000 6000 255 " + bytes(36_000_000))
        for number in range(1, 4):
            os.link(self.folder / "big/0.pgm", self.folder / f"big/{number}.pgm")
        words = ["median(2, border=wrap) | resize(scale=0.01)", "big", "-o", "out/"]
        self.assertLess(self.peak_megabytes(*words, "--max-memory", "80M"), 110)
        # Without a budget, the peak depends on how far the files happen to overlap.
        self.assertTrue(any(self.peak_megabytes(*words) > 140 for _ in range(10)))

    def slow_job(self, count):
        self.pixfuse("run", "canvas(600, 600) | noise | gray", "-o", "slow.pgm")
        (self.folder / "slow").mkdir()
        for number in range(count):
            os.link(self.folder / "slow.pgm", self.folder / f"slow/{number}.pgm")
        return ["run", "median(9)", "slow", "-o", "out/", "--threads", "2"]

    def test_ctrl_c_leaves_only_whole_files(self):
        process = self.start(*self.slow_job(2000), stderr=subprocess.PIPE)
        while not (self.folder / "out/0.pgm").exists():
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        self.assertIn(b"left undone", process.stderr.read())
        self.assertEqual(process.wait(), -signal.SIGINT)
        for name in self.files_in("out"):
            self.assertEqual(self.read(f"out/{name}"), self.read("out/0.pgm"), name)

    def test_ctrl_c_gives_up_on_a_stuck_file_and_reports_later_ones(self):
        # Nobody writes to this pipe, so its job never ends.
        os.mkfifo(self.folder / "stuck.pgm")
        words = ["run", "mean", "stuck.pgm", "in/a.pgm", "last.pgm", "--threads", "2"]
        os.mkfifo(self.folder / "last.pgm")
        process = self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        # Opening this pipe waits for its job, which starts only after that of in/a.pgm has ended.
        with open(self.folder / "last.pgm", "wb"):
            start = time.monotonic()
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        self.assertGreater(time.monotonic() - start, 1.5)
        self.assertEqual((process.returncode, out), (-signal.SIGINT, b"in/a.pgm 1\n"))
        self.assertIn(b"1 done, 2 left undone", err)

    def test_a_terminal_gets_a_bar(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.start(*self.slow_job(2000), stderr=theirs)
        os.close(theirs)
        shown = b""
        while b"left" not in shown:
            shown += os.read(ours, 1000)
        self.assertRegex(shown, rb"\r\[[#-]{20}\] \d+/2000, [\d.]+ files/s, [\d:]+ left")


if __name__ == "__main__":
    unittest.main()
