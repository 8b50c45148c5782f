"""Photos as people save them decode as Pillow shows them, and bad files are refused."""

import numpy as np
from PIL import ExifTags, Image, ImageOps

from .runner import ExampleFailed, Runner

# JPEG leaves rounding and chroma upsampling to the decoder, so builds of libjpeg may differ a little.
JPEG_STEPS = 4


def on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def compare(runner: Runner) -> None:
    photo = Image.open(runner.photos[0]).convert("RGB").resize((96, 64))

    def check(name: str, expected: Image.Image, limit: float) -> None:
        runner.run("sinter-imagenet", "cpu", runner.folder / name)
        runner.check_close(name, runner.take("imagenet-photo.npy"), np.asarray(expected.convert("RGB")), limit)

    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        path = runner.folder / f"orientation {orientation}.jpg"
        photo.save(path, exif=exif, progressive=orientation % 2 == 0)
        check(path.name, ImageOps.exif_transpose(Image.open(path)) or photo, JPEG_STEPS)

    translucent = photo.copy()
    translucent.putalpha(Image.linear_gradient("L").resize(photo.size))
    for image in [photo.convert("L"), photo.convert("P"), translucent, translucent.convert("LA")]:
        image.save(runner.folder / f"mode {image.mode}.png")
        check(f"mode {image.mode}.png", on_white(image), 0)
    Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257).save(runner.folder / "16 bits.png")
    check("16 bits.png", photo.convert("L"), 0)
    photo.convert("CMYK").save(runner.folder / "cmyk.jpg")
    check("cmyk.jpg", Image.open(runner.folder / "cmyk.jpg"), JPEG_STEPS)

    for whole, cut in [("orientation 1.jpg", "cut.jpg"), ("orientation 2.jpg", "cut 2.jpg"), ("mode L.png", "cut.png")]:
        contents = (runner.folder / whole).read_bytes()
        (runner.folder / cut).write_bytes(contents[: len(contents) * 3 // 4])
    (runner.folder / "empty.jpg").touch()
    photo.save(runner.folder / "webp.jpg", format="WEBP")
    causes = {
        "cut.jpg": "cut short",
        "cut 2.jpg": "cut short",
        "cut.png": "cut short",
        "empty.jpg": "is empty",
        "webp.jpg": "not a JPEG or PNG",
        "missing.jpg": "No such file",
        ".": "Is a directory",
    }
    for name, cause in causes.items():
        try:
            runner.run("sinter-demo", "cpu", runner.folder / name)
            message = "it was accepted"
        except ExampleFailed as error:
            message = str(error)
        runner.check(f"'{name}' is refused: {cause if cause in message else message}", cause in message)
