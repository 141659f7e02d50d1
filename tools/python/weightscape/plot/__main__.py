import sys

try:
    from weightscape.plot.command import main
except ModuleNotFoundError as missing:
    sys.exit(
        f"weightscape: error: figures need the package '{missing.name}', which {sys.executable} lacks. "
        "Run scripts/setup, or set WEIGHTSCAPE_PYTHON to a Python 3.11 or later with matplotlib and h5py."
    )

sys.exit(main())
