"""Random steps: their draws, and their likeness to torchvision's where that is installed."""

import io
import pickle

import numpy as np
import pixfuse as pf
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image


@pytest.fixture
def photo():
    """A smooth picture with some grain, whose sides aren't multiples of 8."""
    random = np.random.default_rng(3)
    coarse = Image.fromarray(random.integers(20, 230, (6, 8, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize((91, 67), Image.BICUBIC), int)
    return (smooth + random.integers(-9, 10, smooth.shape)).clip(0, 255).astype(np.uint8)


@pytest.fixture
def v2():
    return pytest.importorskip(
        "torchvision.transforms.v2", reason="skipped: there is no torchvision"
    )


def as_tensor(array):
    import torch

    return torch.from_numpy(array).permute(2, 0, 1)


def as_array(tensor):
    return tensor.permute(1, 2, 0).numpy()


def distance(first, second):
    """The Kolmogorov-Smirnov statistic of two samples."""
    both = np.concatenate([first, second])
    shares = [np.searchsorted(np.sort(one), both, "right") / len(one) for one in (first, second)]
    return np.abs(shares[0] - shares[1]).max()


def drawn_levels(number, count=3000):
    steps = pf.brightness(offset=number)
    return steps(np.zeros((count, 1, 1), np.float32), layout="NHW", seed=1).ravel()


def test_numbers_have_their_distributions():
    expected = np.random.default_rng(0)
    assert distance(drawn_levels(pf.uniform(-2, 5)), expected.uniform(-2, 5, 9000)) < 0.04
    assert distance(drawn_levels(pf.normal(3, 2)), expected.normal(3, 2, 9000)) < 0.04
    values, counts = np.unique(drawn_levels(pf.choice([1, "50%", 7])), return_counts=True)
    assert values.tolist() == [0.5, 1, 7]
    assert counts.min() > 900
    widths = {
        pf.resize(pf.uniform(2, 4), 1)(np.zeros((1, 1), np.uint8), seed=i).shape[1]
        for i in range(40)
    }
    assert widths == {2, 3, 4}


def test_only_the_seed_the_epoch_and_the_index_matter(photo):
    steps = pf.Pipeline("random_resized_crop(24) | random_flip | rand_augment | random_erase")
    batch = steps.batch([photo] * 9, seed=5, epoch=2, index=10)
    for i, picture in enumerate(batch):
        assert_array_equal(picture, steps(photo, seed=5, epoch=2, index=10 + i, threads=1))
    assert_array_equal(
        pickle.loads(pickle.dumps(steps))(photo, seed=5, epoch=2, index=10), batch[0]
    )
    others = [
        steps(photo, seed=6, epoch=2, index=10),
        steps(photo, seed=5, index=10),
        steps(photo),
        steps(photo),
    ]
    assert len({picture.tobytes() for picture in [*batch, *others]}) == 13


def test_a_step_without_chance_changes_no_draw(photo):
    plain = pf.random_crop(30)(photo, seed=4)
    assert_array_equal((pf.invert() | pf.random_crop(30))(photo, seed=4), 255 - plain)


def test_branches_are_drawn_in_their_shares():
    gray = np.full((4000, 1, 1), 10, np.uint8)
    assert_allclose(
        (pf.maybe(0.2, pf.invert())(gray, layout="NHW", seed=0) == 245).mean(), 0.2, atol=0.02
    )
    steps = pf.one_of("invert", pf.brightness(2), "copy")
    assert str(steps) == "one_of(invert, brightness(2), copy)"
    values, counts = np.unique(steps(gray, layout="NHW", seed=0), return_counts=True)
    assert values.tolist() == [10, 20, 245]
    assert_allclose(counts / 4000, 1 / 3, atol=0.03)


def test_a_branch_cannot_leave_the_format_to_chance(photo):
    assert pf.maybe(1, "gray")(photo).shape == photo.shape
    with pytest.raises(ValueError, match="can't depend on chance"):
        pf.maybe(0, "convert(f32)")(photo)


def test_text_is_not_pasted_into_a_distribution():
    with pytest.raises(ValueError, match="degrees"):
        pf.rotate(pf.uniform("1), invert(", 2))


def test_noise_is_normal_and_independent():
    noise = pf.gaussian_noise(2, mean=1, clip=False)(np.zeros((200, 200, 3), np.float32), seed=1)
    assert distance(noise.ravel(), np.random.default_rng(0).normal(1, 2, 200000)) < 0.01
    again = pf.gaussian_noise(2, mean=1, clip=False)(np.zeros((200, 200, 3), np.float32), seed=2)
    rows = [*noise[1:].reshape(-1, 3).T, noise[:-1, :, 0].ravel(), again[1:, :, 0].ravel()]
    assert_allclose(np.corrcoef(rows), np.eye(5), atol=0.02)


@pytest.mark.parametrize("quality", [1, 17, 50, 75, 100])
@pytest.mark.parametrize("size", [(67, 91), (16, 32), (9, 4), (1, 1), (24, 5)])
def test_jpeg_artifacts_are_libjpegs(photo, quality, size):
    noise = np.random.default_rng(quality).choice(np.uint8([0, 255]), (*size, 3))
    for picture in (photo[: size[0], : size[1]], noise, noise[..., 0]):
        Image.fromarray(picture).save(file := io.BytesIO(), "jpeg", quality=quality)
        assert_array_equal(pf.jpeg_artifacts(quality)(picture), Image.open(file))


@pytest.mark.parametrize("size", [(375, 500), (40, 900)])
def test_crops_have_torchvisions_distribution(v2, size):
    import torch

    torch.manual_seed(0)
    transform, blank = v2.RandomResizedCrop(8), torch.zeros(1, *size, dtype=torch.uint8)
    drawn = [transform.make_params([blank]) for _ in range(4000)]
    theirs = np.array([[own[name] for name in ("width", "height", "left", "top")] for own in drawn])
    steps = pf.random_resized_crop(8, filter="nearest")
    back = np.linalg.inv([steps.sample(blank[0].numpy(), seed=i).matrix for i in range(4000)])
    ours = np.stack([8 * back[:, 0, 0], 8 * back[:, 1, 1], back[:, 0, 2], back[:, 1, 2]], 1).round()
    assert max(map(distance, ours.T, theirs.T)) < 0.045


@pytest.mark.parametrize(
    ("text", "make"),
    [
        ("random_erase(0.7)", lambda v2: v2.RandomErasing(0.7)),
        (
            "random_crop(20, 40, padding=3, pad_if_needed=true)",
            lambda v2: v2.RandomCrop((40, 20), 3, True),
        ),
        ("random_perspective(0.6, 0.8)", lambda v2: v2.RandomPerspective(0.6, 0.8)),
        (
            "random_affine(40, translate=[0.1, 0.3], scale=[0.5, 1.2], shear=20)",
            lambda v2: v2.RandomAffine(40, (0.1, 0.3), (0.5, 1.2), 20),
        ),
        ("color_jitter(0.5, 0.5, 0.5, 0.2)", lambda v2: v2.ColorJitter(0.5, 0.5, 0.5, 0.2)),
        ("trivial_augment", lambda v2: v2.TrivialAugmentWide()),
        ("rand_augment(2, 20)", lambda v2: v2.RandAugment(2, 20)),
    ],
)
def test_results_have_torchvisions_distribution(v2, photo, text, make):
    import torch

    torch.manual_seed(0)
    picture, transform = photo[:30, :44].copy(), make(v2)
    theirs = np.stack([as_array(transform(as_tensor(picture))) for _ in range(2000)])
    ours = pf.Pipeline(text).batch([picture] * 2000, seed=0)

    def traits(results):
        # The dither spreads results that many draws share, whose last bits may differ.
        parts = [results, results[:, :10, :, 0], results[:, :, -10:, 2]]
        values = [
            measure(part.reshape(2000, -1), axis=1)
            for part in parts
            for measure in (np.mean, np.std)
        ]
        return values + np.random.default_rng(0).normal(0, 2, (6, 2000))

    assert max(map(distance, traits(ours), traits(theirs))) < 0.06


@pytest.mark.parametrize(
    ("name", "amount"),
    [(name, factor) for name in ("brightness", "contrast", "saturation") for factor in (0.3, 1.7)]
    + [("hue", -0.4), ("hue", 0.1)],
)
def test_jitter_is_torchvisions(v2, photo, name, amount):
    theirs = getattr(v2.functional, f"adjust_{name}")(as_tensor(photo), amount)
    assert_allclose(pf.color_jitter(**{name: [amount] * 2})(photo), as_array(theirs), atol=1)


def test_an_affine_move_is_torchvisions(v2, photo):
    ours = pf.random_affine([25, 25], scale=[1.3, 1.3], shear=[10, 10, -20, -20])(photo)
    theirs = v2.functional.affine(as_tensor(photo), 25, [0, 0], 1.3, [10, -20])
    assert (ours != as_array(theirs)).mean() < 0.002


@pytest.mark.parametrize("is_trivial", [True, False])
def test_each_policy_change_is_one_of_torchvisions(v2, photo, is_trivial):
    policy = v2.TrivialAugmentWide(num_magnitude_bins=4) if is_trivial else v2.RandAugment(1, 17)
    steps = pf.trivial_augment(4) if is_trivial else pf.rand_augment(1, 17)
    possible = []
    for name, (strengths, is_signed) in policy._AUGMENTATION_SPACE.items():
        values = strengths(policy.num_magnitude_bins, *photo.shape[:2])
        values = [0] if values is None else values if is_trivial else [values[17]]
        for value in {
            float(value) * sign for value in values for sign in (1, -1 if is_signed else 1)
        }:
            result = policy._apply_image_or_video_transform(
                as_tensor(photo), name, value, policy.interpolation, policy._fill
            )
            possible.append(as_array(result).astype(int))
    ours = np.unique(steps.batch([photo] * 1200, seed=0), axis=0)
    # Nearest pixels differ where a position lies on the line between two.
    matches = np.array(
        [[(abs(one - other) > 1).mean() < 0.03 for other in possible] for one in ours]
    )
    assert matches.any(1).all()
    assert matches.any(0).all()
