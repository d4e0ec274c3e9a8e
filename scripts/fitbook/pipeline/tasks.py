"""What a worker can be asked to do. Each task reads and writes work files."""

from fitbook.pipeline.part_tasks import diagnose, fit, load, screen
from fitbook.pipeline.render_tasks import (
    draw_gallery_page,
    draw_main,
    draw_page,
    give_up,
    publish,
    publish_drawn,
    publish_failure,
)
from fitbook.pipeline.stages import quiet_numerics
from fitbook.pipeline.summary import summarize

__all__ = [
    "diagnose",
    "draw_gallery_page",
    "draw_main",
    "draw_page",
    "fit",
    "give_up",
    "load",
    "publish",
    "publish_drawn",
    "publish_failure",
    "quiet_numerics",
    "screen",
    "summarize",
]
