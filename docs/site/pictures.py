"""Make docs/pictures anew from the manual's own configs, with the real command. Needs Chromium on PATH.

A gallery picture `pictures/DATASET/FIGURE.svg` is that figure of that dataset. `pictures/tutorial-N.png` is the first
screen of the report that the tutorial's Nth config gives.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

DOCS = Path(__file__).resolve().parents[1]
PICTURES = DOCS / "pictures"
_SCREEN = {"width": 1280, "height": 640}
_COLOURS = 64  # a quarter of the bytes, and no visible loss


def configs(page: str) -> list[str]:
    return re.findall(r"^```yaml\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def _run(config: str, folder: Path) -> None:
    shutil.copytree(DOCS.parent / "config/data", folder / "data", dirs_exist_ok=True)
    (folder / "config.yaml").write_text(config, "utf-8")
    subprocess.run([sys.executable, "-m", "fitbook", "run", "config.yaml"], cwd=folder, check=True)


def gallery_figures(folder: Path) -> dict[Path, Path]:
    """Runs all the gallery's configs as one, and gives the figure that each picture is a copy of."""
    datasets = [dataset for config in configs("gallery.md") for dataset in yaml.safe_load(config)["datasets"]]
    _run(yaml.safe_dump({"formats": ["html"], "datasets": datasets}, sort_keys=False), folder)
    shown = re.findall(r"\]\(pictures/([^/)]+)/([^)]+)\)", (DOCS / "gallery.md").read_text("utf-8"))
    return {PICTURES / name / file: folder / "results/datasets" / name / "figures" / file for name, file in shown}


def _first_screen(report: Path, picture: Path) -> None:
    from PIL import Image
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=_SCREEN)
        page.goto(report.as_uri())
        screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    screen.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(picture, optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        figures = {picture: figure.read_bytes() for picture, figure in gallery_figures(Path(work)).items()}
    shutil.rmtree(PICTURES, ignore_errors=True)
    for picture, svg in figures.items():
        picture.parent.mkdir(parents=True, exist_ok=True)
        picture.write_bytes(svg)
    for number, config in enumerate(configs("tutorial.md"), 1):
        with tempfile.TemporaryDirectory() as work:
            _run(config, Path(work))
            (report,) = Path(work).glob("results/datasets/*/report.html")
            _first_screen(report, PICTURES / f"tutorial-{number}.png")


if __name__ == "__main__":
    main()
