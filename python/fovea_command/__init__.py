"""The `fovea` command. It is not part of the package, so that it starts without NumPy."""

import os
import sys
from importlib.util import find_spec


def main() -> None:
    package = find_spec("fovea")
    assert package and package.origin
    os.execv(os.path.join(os.path.dirname(package.origin), "bin/fovea"), ["fovea", *sys.argv[1:]])
