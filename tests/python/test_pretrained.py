"""Inference recipes, against torchvision, transformers and timm where those are installed."""

import json
import re
from importlib import metadata

import numpy as np
import pixfuse as pf
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

SIZES = [
    (375, 500),
    (333, 500),
    (500, 281),
    (97, 1001),
    (900, 230),
    (224, 224),
    (61, 47),
    (801, 1333),
]


def library(name):
    return pytest.importorskip(name, reason=f"skipped: there is no {name}")


def pictures():
    random = np.random.default_rng(0)
    return [Image.fromarray(random.integers(0, 256, (*size, 3), dtype=np.uint8)) for size in SIZES]


def ours(steps, picture):
    return steps(np.asarray(picture))


def test_the_usual_recipe_is_pillows_with_truncated_sizes():
    steps = pf.Pipeline("resize(short=256, match=torchvision) | center_crop(224)")
    picture = pictures()[0].resize((500, 374))
    # 500 * 256 / 374 is 342.2, and a margin of 59 is rounded to 59.
    assert_array_equal(
        ours(steps, picture), picture.resize((342, 256), Image.BILINEAR).crop((59, 16, 283, 240))
    )
    assert ours(pf.resize(short=256, match="torchvision"), pictures()[2]).shape == (455, 256, 3)
    assert ours(pf.resize(short=256), pictures()[2]).shape == (456, 256, 3)
    assert ours(pf.resize(short=256, max=300), pictures()[2]).shape == (300, 169, 3)


@pytest.fixture
def installed(monkeypatch):
    """The releases that from_pretrained finds, by the package's name."""
    releases = {}

    def version(package):
        if package not in releases:
            raise metadata.PackageNotFoundError(package)
        return releases[package]

    monkeypatch.setattr(metadata, "version", version)
    return releases


def test_a_config_follows_the_installed_releases(installed):
    config = {"image_processor_type": "SiglipImageProcessor"}
    installed |= {"pillow": "13.0.0", "transformers": "5.21.0.dev0"}
    assert re.match(r"flatten \| resize\(.*match=transformers\)", str(pf.from_pretrained(config)))
    installed |= {"pillow": "9.5.0", "transformers": "5.20.2"}
    steps = str(pf.from_pretrained(config))
    assert re.match(r"drop_alpha \| resize\(.*match=transformers_pillow12\)", steps)
    assert "match=torchvision_pillow12" in str(pf.from_pretrained({"input_size": 224}))


@pytest.mark.parametrize("name", ["torchvision", "transformers"])
def test_a_library_on_an_older_pillow_has_its_own_sizes_and_that_pillows_bytes(name):
    tall = np.asarray(pictures()[4])
    newer = pf.resize(short=99, max=333, match=name)(tall)
    older = pf.resize(short=99, max=333, match=f"{name}_pillow12")(tall)
    assert_array_equal(older, pf.resize(*newer.shape[1::-1], match="pillow")(tall))
    assert (older != newer).any()


def test_a_config_becomes_a_pipeline_and_an_unknown_setting_an_error(tmp_path, installed):
    config = {
        "feature_extractor_type": "CLIPFeatureExtractor",
        "size": 336,
        "crop_size": 336,
        "image_mean": 0.5,
        "image_std": 0.25,
    }
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    assert pf.from_pretrained(tmp_path) == pf.Pipeline(
        "flatten | resize(filter=cubic, match=transformers, short=336) | "
        "center_crop(336, 336, match=transformers) | normalize(0.5, 0.25)"
    )
    for change, words in [
        ({"do_sharpen": True}, "do_sharpen"),
        ({"resample": 5}, "resample"),
        ({"rescale_factor": 1}, "rescaling"),
        ({"size": {"longest_edge": 9}}, "size"),
        ({"feature_extractor_type": "SamImageProcessor"}, "SamImageProcessor"),
    ]:
        with pytest.raises(ValueError, match=words):
            pf.from_pretrained(config | change)


def test_sizes_are_torchvisions_and_transformers():
    torchvision = library("torchvision.transforms.functional")
    transformers = library("transformers.image_transforms")
    for height, width in np.random.default_rng(0).integers(30, 1400, (400, 2)).tolist():
        blank = np.zeros((height, width), np.uint8)
        for most in (None, 333):
            steps = pf.resize(short=200, max=most, filter="nearest", match="torchvision")
            assert list(steps(blank).shape) == torchvision._compute_resized_output_size(
                (height, width), [200], most
            )
        steps = pf.resize(short=200, max=333, filter="nearest", match="transformers")
        assert steps(blank).shape == transformers.get_size_with_aspect_ratio(
            (height, width), 200, 333
        )


@pytest.mark.parametrize("crop", [224, 299])
def test_the_recipe_is_torchvisions(crop):
    v2 = library("torchvision.transforms.v2")
    statistics = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    steps = (
        pf.resize(short=256, match="torchvision") | pf.center_crop(crop) | pf.normalize(*statistics)
    )
    for picture in pictures():
        cropped = v2.CenterCrop(crop)(v2.Resize(256)(picture))
        assert_array_equal(
            ours(steps, picture),
            v2.Normalize(*statistics)(v2.functional.pil_to_tensor(cropped) / 255),
        )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ViT", {}),
        ("DeiT", {}),
        ("CLIP", {}),
        ("Siglip", {"size": {"height": 96, "width": 128}}),
        ("Bit", {"size": {"shortest_edge": 256}, "crop_size": {"height": 299, "width": 224}}),
        ("ConvNext", {"size": {"shortest_edge": 224}}),
        ("ConvNext", {}),
        ("Detr", {}),
        (
            "Detr",
            {
                "size": {"max_height": 300, "max_width": 400},
                "pad_size": {"height": 300, "width": 400},
            },
        ),
    ],
)
def test_a_processor_is_transformers(name, settings, tmp_path):
    processor = getattr(library("transformers"), f"{name}ImageProcessorPil")(**settings)
    processor.save_pretrained(tmp_path)
    bare = {"image_processor_type": f"{name}ImageProcessor", **settings}
    assert pf.from_pretrained(bare) == (steps := pf.from_pretrained(tmp_path))
    translucent = Image.fromarray(
        np.random.default_rng(1).integers(0, 256, (300, 300, 4), dtype=np.uint8)
    )
    for picture in pictures() + (
        [translucent, translucent.convert("L")] if processor.do_convert_rgb else []
    ):
        theirs = processor(picture, return_tensors="np")
        sample = steps.sample(np.asarray(picture))
        assert_array_equal(sample.image, theirs["pixel_values"][0])
        if "pixel_mask" in theirs:
            assert_array_equal(sample.valid, theirs["pixel_mask"][0])


@pytest.mark.parametrize(
    "model",
    [
        "resnet50.a1_in1k",
        "vit_base_patch16_384.augreg_in21k_ft_in1k",
        "convnext_tiny.fb_in22k_ft_in1k_384",
        "inception_v3.tv_in1k",
    ],
)
def test_a_data_config_is_timms(model):
    timm = library("timm")
    config = timm.data.resolve_data_config(timm.get_pretrained_cfg(model).to_dict())
    for picture in pictures():
        assert_array_equal(
            ours(pf.from_pretrained(config), picture), timm.data.create_transform(**config)(picture)
        )


def test_a_config_that_names_no_processor_is_vits_only_if_it_has_no_other_settings():
    config = {"do_normalize": True, "do_resize": True, "image_mean": [0.5] * 3, "size": 224}
    named = pf.from_pretrained({**config, "image_processor_type": "ViTImageProcessor"})
    assert str(pf.from_pretrained(config)) == str(named)
    for other in ({}, {**config, "crop_size": 200}):
        with pytest.raises(ValueError, match="the processor"):
            pf.from_pretrained(other)
