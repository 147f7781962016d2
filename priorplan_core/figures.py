"""Pictures in one style, drawn without a screen and written whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from priorplan_core.errors import InputError, printable, unknown_name
from priorplan_core.files import FilePath, written_whole

FORMATS = (".png", ".svg", ".pdf", ".jpg")

PLAN = "#1f6fb2"
ACCENT = "#e07b1a"
GOOD = "#2e9e5b"
OBSTACLE = "#8a8f98"


@contextmanager
def figure(path: FilePath, width: float = 8.0, height: float = 4.5) -> Iterator[Figure]:
    """Yield an empty figure of this size in inches, and save it to `path` afterwards."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(unknown_name("picture format", suffix, FORMATS), path)
    style = {"axes.spines.top": False, "axes.spines.right": False, "font.size": 9, "text.parse_math": False}
    with rc_context(style):  # type: ignore[arg-type]
        drawing = Figure(figsize=(width, height), layout="constrained")
        yield drawing
        for label in drawing.findobj(Text):
            _keep_as_text(label)
        with written_whole(path) as temporary:
            drawing.savefig(temporary, dpi=120)


def _keep_as_text(label: Text) -> None:
    """Make a label safe for users' names: an SVG cannot hold control characters, and $ starts a formula."""
    label.set_text(printable(label.get_text()))
    if label.get_wrap():  # wrapping looks for formulas whatever `text.parse_math` says
        label.set(text=label.get_text().replace("$", r"\$"), parse_math=True)
