"""A lab's own templates, and its name, logo and wording from branding.yaml among them."""

from pathlib import Path

import jinja2
from pydantic import ValidationError

from fitbook.config.base import Spec
from fitbook.config.yaml_text import read_yaml
from fitbook.errors import ConfigError
from fitbook.resources import TEMPLATES
from fitbook.words import quote

IMAGE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}


class Branding(Spec):
    organisation: str | None = None
    logo: str | None = None
    notice: str | None = None
    footer: str | None = None


def template_folders(own: str | None) -> list[Path]:
    return [*([Path(own)] if own else []), TEMPLATES]


def read_branding(own: str | None) -> Branding:
    path = next(path for folder in template_folders(own) if (path := folder / "branding.yaml").is_file())
    try:
        branding = Branding.model_validate(read_yaml(path)[0])
    except ValidationError:
        raise ConfigError(
            f"{path} takes only these keys, each with text: {', '.join(Branding.model_fields)}."
        ) from None
    logo = Path(branding.logo or "")
    if branding.logo and not (
        logo.suffix.lower() in IMAGE_TYPES and logo.name == branding.logo and (path.parent / logo).is_file()
    ):
        raise ConfigError(f"{path}: logo {quote(branding.logo)} must name a PNG, JPEG or SVG file in the same folder.")
    return branding


def check_templates(own: str | None) -> None:
    """A slip in a template would otherwise fail every dataset, one by one."""
    if own and not Path(own).is_dir():
        raise ConfigError(f"templates: {quote(own)} is not a folder.")
    read_branding(own)
    for path in sorted(Path(own).glob("*.j2")) if own else ():
        try:
            jinja2.Environment().parse(path.read_text("utf-8", "replace"))
        except jinja2.TemplateSyntaxError as error:
            raise ConfigError(f"{path}, line {error.lineno}: {error.message}") from None
