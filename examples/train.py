"""Trains a small network with pixfuse's loader, and prints its accuracy after each epoch.

FOLDER has `train` and `val`, each with a folder of pictures for each class. Without one, the
network learns to tell discs, squares and diamonds apart, in pictures that are drawn here.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import pixfuse as pf
import torch
from torch import nn

DISTANCES = {
    "disc": "hypot(x - 32, y - 32)",
    "square": "max(abs(x - 32), abs(y - 32))",
    "diamond": "abs(x - 32) + abs(y - 32)",
}


def draw_shapes(folder: Path, count: int, seed: int) -> None:
    for name, distance in DISTANCES.items():
        draw = pf.Pipeline(
            f"canvas(64, 64, white) | map({distance} < 18 ? 0.8 : 0.2) | "
            "random_affine(5, translate=0.1, scale=[0.7, 1.2], border=replicate) | gaussian_noise"
        )
        (folder / name).mkdir(parents=True)
        for index in range(count):
            pf.save(draw(seed=seed, index=index), folder / name / f"{index}.jpg")


def network(classes: int) -> Any:
    layers = []
    for before, after in ((3, 16), (16, 32), (32, 64)):
        layers += [nn.Conv2d(before, after, 3, stride=2), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(64, classes))


def train(folder: Path, epochs: int) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    augment = pf.Pipeline(
        "random_resized_crop(48, scale=[0.6, 1]) | random_flip | color_jitter(0.3)"
    )
    prepare = pf.Pipeline("resize(short=54) | center_crop(48)")
    to_tensor = pf.Pipeline("normalize(0.5, 0.25)")
    pictures, unseen = pf.image_folder(folder / "train"), pf.image_folder(folder / "val")
    training = pf.Loader(pictures, augment | to_tensor, 32, shuffle=True, device=device)
    validation = pf.Loader(unseen, prepare | to_tensor, 256, device=device)

    torch.manual_seed(0)
    model = network(len(pictures.classes)).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), 0.003)
    for epoch in range(epochs):
        model.train()
        for inputs, labels in training:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            hits = torch.cat([model(inputs).argmax(1) == labels for inputs, labels in validation])
        print(f"epoch {epoch}: {hits.float().mean():.1%} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.folder:
        return train(arguments.folder, arguments.epochs)
    with tempfile.TemporaryDirectory() as folder:
        draw_shapes(Path(folder, "train"), 200, seed=0)
        draw_shapes(Path(folder, "val"), 50, seed=1)
        train(Path(folder), arguments.epochs)


if __name__ == "__main__":
    main()
