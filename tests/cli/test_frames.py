"""`pixfuse run` on raw frames."""

import json
import shutil
import subprocess
import unittest

from command import CommandTest

FRAMES = bytes(range(30))
RAW = ["--raw", "2x1:rgb8"]


class Frames(CommandTest):
    def output(self, *words, given=FRAMES):
        return self.pixfuse("run", *words, given=given).stdout

    def test_each_frame_comes_out_in_order_in_the_format_asked_for(self):
        self.assertEqual(self.output("invert", *RAW), bytes(255 - v for v in FRAMES))
        self.assertEqual(self.output("gray", *RAW), FRAMES[1::3])
        self.assertEqual(
            self.output("crop(1, 0, 1, 1)", *RAW, "-", "-o", "-", "--raw-out", "bgra8"),
            b"".join(bytes([v + 2, v + 1, v, 255]) for v in FRAMES[3::6]),
        )
        self.assertEqual(self.output("gray | max", *RAW).split(), b"4 10 16 22 28".split())

    def test_bare_video_is_bt709_above_576_rows_and_keeps_its_coding(self):
        def frame(height):
            return bytes([150] * 2 * height + [70] * (height // 2) + [60] * (height // 2))

        def made(height, given, wanted, step="copy"):
            words = ["--raw", f"2x{height}:{given}", "--raw-out", wanted]
            return self.output(step, *words, given=frame(height))

        for height, coding in ((576, "bt601"), (578, "bt709")):
            self.assertEqual(
                made(height, "yuv420p", "rgb24"), made(height, f"yuv420p_{coding}", "rgb24")
            )
        for name in ("yuv420p", "yuv420p_bt601", "yuv420p_bt709_full"):
            self.assertEqual(made(578, name, "yuv420p", "flip"), frame(578))
            self.assertEqual(made(578, name, "yuv420p", "resize(2, 4)"), frame(4))

    def test_json_stays_out_of_the_frames(self):
        done = self.pixfuse("run", "copy", *RAW, "--json", given=FRAMES)
        self.assertEqual(done.stdout, FRAMES)
        numbers = [json.loads(line)["frame"] for line in done.stderr.splitlines()]
        self.assertEqual(numbers, list(range(5)))

    def test_a_frame_does_not_wait_for_the_next(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        for threads in "01":
            process = self.start(
                "run", "invert", "--raw", "1x1:gray", "--threads", threads, **pipes
            )
            for value in range(4):
                process.stdin.write(bytes([value]))
                self.assertEqual(process.stdout.read(1), bytes([255 - value]))

    def test_frames_and_pictures_turn_into_each_other(self):
        self.output("copy", *RAW, "-o", "in.png", given=FRAMES[:6])
        self.assertEqual(
            self.output("copy", "in.png", "in.png", "--raw-out", "rgb24"), FRAMES[:6] * 2
        )
        self.assertEqual(self.output("canvas(2, 1, 7) | gray", "--raw-out", "gray8"), b"\7\7")
        self.fails(1, ["run", "copy", *RAW, "-o", "out.png"], "more frames", given=FRAMES)
        self.assertEqual(self.files_in(""), ["in.png"])

    def test_a_last_frame_that_is_cut_fails_after_the_whole_ones(self):
        done = self.pixfuse("run", "copy", *RAW, status=1, given=FRAMES[:-1])
        self.assertEqual(done.stdout, FRAMES[:24])
        self.assertIn(b"5 bytes into frame 4", done.stderr)

    def test_mistakes_are_named_and_lose_nothing(self):
        for raw in ("", "2x1", "0x1:rgb8", "2x-1:rgb8", "2x1:rgb", "9999999999x1:rgb8"):
            self.fails(2, ["run", "copy", "--raw", raw], "--raw")
        self.fails(2, ["run", "copy", "--raw", "99999x99999:rgb8"], "--max-pixels")
        self.write("a.raw", FRAMES)
        self.fails(2, ["run", "copy", *RAW, "a.raw", "-o", "./a.raw"], "is an input")
        self.fails(1, ["run", "copy", *RAW, "-o", "a.raw"], "no frame")
        self.fails(
            1, ["run", "copy", *RAW, "--raw-out", "gray8", "-o", "a.raw"], "gray", given=FRAMES
        )
        self.fails(1, ["run", "copy", *RAW, "-o", "/dev/full"], "No space", given=FRAMES)
        self.assertEqual(self.read("a.raw"), FRAMES)


def ffmpeg(words, given=b""):
    command = ["ffmpeg", "-v", "error", *words.split(), "-f", "rawvideo", "-"]
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


@unittest.skipUnless(shutil.which("ffmpeg"), "skipped: there is no ffmpeg")
class WithFfmpeg(CommandTest):
    SOURCE = "-f lavfi -i testsrc2=size=322x242 -frames:v 6"

    def test_it_sits_between_two_ffmpegs(self):
        pipe = subprocess.PIPE
        first = f"ffmpeg -v error {self.SOURCE} -pix_fmt rgb24 -f rawvideo -"
        last = "ffmpeg -v error -f rawvideo -pix_fmt bgra -s 242x322 -i - -c:v ffv1 out.mkv"
        with subprocess.Popen(first.split(), stdout=pipe) as source:
            words = ["run", "invert | transpose", "--raw", "322x242:rgb8", "--raw-out", "bgra8"]
            middle = self.start(*words, stdin=source.stdout, stdout=pipe)
            subprocess.run(last.split(), stdin=middle.stdout, cwd=self.folder, check=True)
        self.assertEqual(middle.wait(), 0)
        self.assertEqual(
            ffmpeg(f"-i {self.folder}/out.mkv -pix_fmt rgb24"),
            ffmpeg(f"{self.SOURCE} -vf format=rgb24,negate,transpose=cclock_flip"),
        )

    def test_its_names_mean_the_same_here(self):
        # The picture is smooth, since pixfuse and FFmpeg interpolate chroma differently. Its width
        # is even, since FFmpeg spoils an odd last column.
        rgb = bytes(v for y in range(63) for x in range(64) for v in (30 + 2 * x, 200 - y, 40 + y))
        names = ["bgr24", "rgba", "bgra", "argb", "rgb0", "bgr0", "rgb48le", "bgra64le", "nv12"]
        cases = [(name, f"-pix_fmt {name}") for name in [*names, "yuv420p", "p010le"]]
        cases.append(
            ("nv12_bt709_full", "-vf scale=out_color_matrix=bt709:out_range=pc -pix_fmt nv12")
        )
        for name, options in cases:
            theirs = ffmpeg(f"-f rawvideo -pix_fmt rgb24 -s 64x63 -i - {options}", rgb)
            words = ["drop_alpha", "--raw", f"64x63:{name}", "--raw-out", "rgb24"]
            back = self.pixfuse("run", *words, given=theirs).stdout
            self.assertLessEqual(max(abs(a - b) for a, b in zip(back, rgb, strict=True)), 4, name)


if __name__ == "__main__":
    unittest.main()
