"""What `weightscape plot` and `weightscape explore` hand over to."""

import importlib
import sys

try:
    command = importlib.import_module(
        {"plot": "weightscape.plot.command", "explore": "weightscape.explorer"}[sys.argv.pop(1)]
    )
except ModuleNotFoundError as missing:
    sys.exit(
        f"weightscape: error: this needs the package '{missing.name}', which {sys.executable} lacks. Run "
        "scripts/setup and build again, or `pip install` weightscape, "
        "or set WEIGHTSCAPE_PYTHON to a Python that has it."
    )

sys.exit(command.main())
