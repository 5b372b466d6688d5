"""What the Snakefile and its scripts share. Only this package and the command line know of the config."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent
# A wheel has the Snakefile, rules, scripts and config here. A checkout has them at its root.
FOLDER = _HERE if (_HERE / "Snakefile").exists() else _HERE.parents[3]
