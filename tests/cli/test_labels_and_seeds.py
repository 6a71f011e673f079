"""Random steps repeat with --seed, and masks keep their values with --labels and --no-orient."""

import unittest

from pictures import Image, PictureTest, np, saved, scene, tiff


class Seeds(PictureTest):
    def noisy_files(self, *options):
        self.pixfuse("run", "gaussian_noise", "in", "-o", "out/", *options)
        return [self.read(f"out/{name}.ppm") for name in "abc"]

    def test_a_seed_repeats_each_files_own_draw_on_any_threads(self):
        for name in "abc":
            self.write(f"in/{name}.ppm", saved(scene(), "ppm"))
        first = self.noisy_files("--seed", "0", "--threads", "1")
        self.assertEqual(len(set(first)), 3)
        self.assertEqual(self.noisy_files("--seed", "0", "--threads", "3"), first)
        others = [*self.noisy_files("--seed", "1"), *self.noisy_files(), *self.noisy_files()]
        self.assertEqual(len({*first, *others}), 12)

    def test_each_frame_has_its_own_draw(self):
        words = ["run", "gaussian_noise", "--raw", "8x8:gray8", "--seed", "5"]
        frames = self.pixfuse(*words, given=b"\x80" * 128).stdout
        self.assertNotEqual(frames[:64], frames[64:])
        self.assertEqual(self.pixfuse(*words, given=b"\x80" * 64).stdout, frames[:64])

    def test_a_seed_is_a_whole_number(self):
        for seed in ("-1", "1.5", "x", str(2**64)):
            self.fails(2, ["run", "random_flip", "a.png", "-o", "b.png", f"--seed={seed}"], seed)


class Labels(PictureTest):
    def test_labels_keep_their_values(self):
        indices = np.arange(12, dtype=np.uint8).reshape(3, 4)
        palette = Image.fromarray(indices)
        palette.putpalette(bytes(range(100, 136)))
        palette.save(self.folder / "palette.png")
        wide = indices.astype(np.int32) * -(2**27) + 1
        self.write("wide.tif", tiff(wide))
        for name, values in (("palette.png", indices), ("wide.tif", wide)):
            self.quietly("run", "flip", name, "--labels", "-o", "out.npy")
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), values[:, ::-1])
        self.fails(1, ["convert", "wide.tif", "out.png", "--labels"], "TIFF or NPY")

    def test_no_orient_leaves_the_pixels_and_the_tag(self):
        exif = Image.Exif()
        exif[0x112] = 6
        self.write("turned.png", saved(scene(), "png", exif=exif))
        self.quietly("convert", "turned.png", "out.png", "--no-orient")
        with Image.open(self.folder / "out.png") as result:
            np.testing.assert_array_equal(result, scene())
            self.assertEqual(result.getexif()[0x112], 6)


if __name__ == "__main__":
    unittest.main()
