"""The manual's Python, which scripts/test-python runs with the installed package."""

import numpy as np
import pixfuse as pf
import pytest
from blocks import BLOCKS
from numpy.testing import assert_allclose, assert_array_equal

# 0.299 × 200 + 0.587 × 100 + 0.114 × 50 is 124.2.
BROWN = np.full((30, 40, 3), (200, 100, 50), np.uint8)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, replacing=(), **names):
    """Runs a block with `names` as its variables, and returns the variables afterwards."""
    text = BLOCKS[name].located()
    for placeholder, value in replacing:
        assert placeholder in text
        text = text.replace(placeholder, value)
    assert not any(f"{scheme}://" in text for scheme in ("s3", "tcp", "http", "https"))
    exec(compile(text, BLOCKS[name].page, "exec"), names)
    return names


def test_the_first_job():
    pf.save(BROWN, "in.png")
    assert (run("python/python.py", array=BROWN)["result"] == 124).all()
    assert (np.asarray(pf.load("out.png")) == 124).all()


def test_calls():
    frame = BROWN[..., ::-1].copy()
    names = run(
        "python/calls.py",
        pf=pf,
        soften=pf.Pipeline("gray | box_blur(5)"),
        frame=frame,
        a=BROWN,
        b=np.zeros_like(BROWN),
        photos=np.stack([BROWN] * 2),
        mean=0.5,
        std=0.25,
    )
    assert (frame == 124).all()
    assert names["mixed"][0, 0].tolist() == [150, 75, 38]
    assert names["tensors"].shape == (2, 3, 224, 224)


def test_a_batch_of_different_sizes():
    tensors = run(
        "python/calls-2.py",
        pf=pf,
        photos=[BROWN, BROWN[:20]],
        boxes=[(0, 0, 10, 10), (5, 5, 20, 10)],
        coins=[True, False],
        gains=[1, 0.5],
    )["tensors"]
    assert tensors.shape == (2, 3, 224, 224)
    assert_allclose(tensors[:, 0, 0, 0], [200 / 255, 100 / 255], rtol=1e-6)


def test_many_files():
    pf.save(BROWN, "a.jpg")
    files = run(
        "python/many-files-and-files-on-a-gpu.py",
        pf=pf,
        paths=["a.jpg"] * 2,
        device="cpu",
        shrink=pf.resize(8, 6),
    )["files"]
    assert [image.width for image in pf.decode(files)] == [8, 8]


def test_a_cluster_does_files_and_arrays(tmp_path):
    distributed = pytest.importorskip("distributed", reason="skipped: there is no Dask")
    zarr = pytest.importorskip("zarr", reason="skipped: there is no Zarr")
    (tmp_path / "photos/2026").mkdir(parents=True)
    pf.save(np.tile(BROWN, (20, 20, 1)), "photos/2026/a.jpg")
    zarr.create_array("scan.zarr", data=BROWN, chunks=(15, 20, 3))
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        places = [('"tcp://HOST:8786"', "address"), ("s3://", f"{tmp_path}/")]
        names = run("dask/clusters.py", places, address=cluster.scheduler_address)
        with names["client"]:
            run("dask/large-arrays.py", pixfuse=names["pixfuse"])
    assert not names["report"].failed
    assert np.asarray(pf.load("small/2026/a.jpg")).shape == (384, 512, 3)
    assert_array_equal(zarr.open_array("soft.zarr")[:], np.full((30, 40), 124))
