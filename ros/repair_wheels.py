"""Point the ROS wheels' CMake files at this environment's Python and NumPy headers.

As published, they name the include folders of the machine that built them, and nothing compiles against them.
"""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

FOLDERS = {
    r'/opt/python/[^;"]*/numpy/[^;"]*include': np.get_include(),
    r'/opt/python/[^;"]*/include/python[^;"]*': sysconfig.get_path("include"),
}

for file in Path(sys.prefix, "share").glob("*/cmake/*generator_py*.cmake"):
    text = original = file.read_text("utf-8")
    for theirs, ours in FOLDERS.items():
        text = re.sub(theirs, ours, text)
    if text != original:
        file.write_text(text, "utf-8")
