"""What `weightscape plot` and `explore` hand over to, once tools/figures.cpp has read their options."""

import importlib
import json
import sys

name, options, *arguments = sys.argv[1:]

try:
    command = importlib.import_module(
        {"plot": "weightscape.plot.command", "explore": "weightscape.explorer"}[name]
    )
except ModuleNotFoundError as missing:
    sys.exit(
        f"weightscape: error: this needs the package '{missing.name}', which {sys.executable} lacks. Run "
        "scripts/setup and build again, or `pip install` weightscape, "
        "or set WEIGHTSCAPE_PYTHON to a Python that has it."
    )

sys.exit(command.main(*arguments, **json.loads(options)))
