"""Generated pictures with objects in them, and their boxes."""

import json
from pathlib import Path

import numpy as np
from helpers import save
from PIL import Image, ImageDraw, ImageFilter

CLASSES = ["ring", "wedge"]


def scene(seed, sizes=(44, 64)):
    """A picture and its objects, as (class, x1, y1, x2, y2). Wedges point left or right."""
    random = np.random.default_rng(seed)
    picture = Image.fromarray(random.normal(110, 6, (160, 240, 3)).astype(np.uint8))
    draw = ImageDraw.Draw(picture)
    for _ in range(4):
        draw.line(list(random.integers(0, 240, 4)), fill=(70, 70, 70), width=2)
    objects = []
    for cell in random.permutation(6)[: 1 + seed % 3]:
        side = int(random.integers(*sizes))
        x, y = int(cell % 3 * 80 + random.integers(2, 78 - side)), int(cell // 3 * 80 + 6)
        name = CLASSES[(seed + len(objects)) % 2]
        if name == "ring":
            draw.ellipse([x, y, x + side - 1, y + side - 1], outline=(230, 200, 60), width=8)
        else:
            tip, back = random.permutation([x, x + side - 1])
            draw.polygon([(back, y), (back, y + side - 1), (tip, y + side // 2)], (200, 230, 250))
        objects.append((name, x, y, x + side, y + side))
    return picture, objects


def texture(seed):
    """A grey picture full of shapes, which is like no other."""
    random = np.random.default_rng(seed)
    picture = Image.new("L", (240, 180), 128)
    draw = ImageDraw.Draw(picture)
    for _ in range(250):
        corners = random.uniform(0, [240, 180]) + random.normal(0, 9, (3, 2))
        draw.polygon(corners.ravel().tolist(), int(random.integers(256)))
    return picture.filter(ImageFilter.GaussianBlur(0.7))


def voc_xml(objects, inside=""):
    body = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin>"
        f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
        for name, x1, y1, x2, y2 in objects
    )
    return f"<annotation>{inside}\n{body}</annotation>"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text if isinstance(text, str) else json.dumps(text))
    return Path(path)


def write_scenes(folder, seeds, **options):
    """Images with VOC files beside them."""
    for seed in seeds:
        picture, objects = scene(seed, **options)
        save(picture, Path(folder, f"{seed:03}.jpg"), quality=95)
        write(Path(folder, f"{seed:03}.xml"), voc_xml(objects))
    return Path(folder)
