"""Tables print as CSV or JSON, for one file, a folder or raw frames."""

import csv
import io
import json
import unittest

from command import CommandTest

BOXES = "blobs(shape=false)"
HEADER = "label,area,x,y,width,height,centroid_x,centroid_y"
TWO_BLOBS = b"P5 4 1 255 \xff\xff\x00\xff"


class Tables(CommandTest):
    def output_of(self, *words, **options):
        return self.pixfuse("run", *words, **options).stdout.decode()

    def test_one_file_gives_a_header_and_its_rows(self):
        self.write("a.pgm", TWO_BLOBS)
        rows = "1,2,0,0,2,1,0.5,0\n2,1,3,0,1,1,3,0\n"
        self.assertEqual(self.output_of(BOXES, "a.pgm"), f"{HEADER}\n{rows}")
        self.assertEqual(self.output_of(f"threshold(255) | {BOXES}", "a.pgm"), f"{HEADER}\n")

    def test_json_has_an_object_for_each_row(self):
        self.write("a.pgm", TWO_BLOBS)
        first, second = json.loads(self.output_of(BOXES, "a.pgm", "--json"))["rows"]
        self.assertEqual(list(first), HEADER.split(","))
        self.assertEqual([repr(second[name]) for name in ("x", "centroid_x")], ["3", "3.0"])

    def test_many_files_share_a_table_whose_names_stay_text(self):
        plain = ["0001.pgm", 'a,"b".pgm', "a;=b.pgm", "line\nbreak.pgm", "größe.pgm"]
        risky = ["=1+1.pgm", "+a.pgm", "-a.pgm", "@a.pgm", "\t=a.pgm", "\uff1da.pgm", "1e5", "1.5"]
        for name in plain + risky:
            self.write(name, TWO_BLOBS)
        text = self.output_of(BOXES, "--", *plain, *risky)
        header, *rows = csv.reader(io.StringIO(text, newline=""))
        self.assertEqual(header, ["file", *HEADER.split(",")])
        self.assertEqual([row[0] for row in rows[::2]], plain + [f"./{name}" for name in risky])
        self.assertIn('"a;=b.pgm",', text)

    def test_a_bad_file_leaves_the_other_rows(self):
        self.write("in/a.pgm", b"P5 4 1 255 ")
        self.write("in/b.pgm", TWO_BLOBS)
        lines = self.output_of(BOXES, "in", status=1).splitlines()
        self.assertEqual([line.split(",")[0] for line in lines], ["file", "in/b.pgm", "in/b.pgm"])

    def test_frames_share_a_table(self):
        lines = self.output_of(BOXES, "--raw", "1x1:gray8", given=b"\x01\x00\x01").splitlines()
        self.assertEqual(lines, [f"frame,{HEADER}", "0,1,1,0,0,1,1,0,0", "2,1,1,0,0,1,1,0,0"])


if __name__ == "__main__":
    unittest.main()
