"""Where the book's files are. `book.colab` runs on a bare Python, so this needs no library."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
CHAPTERS = sorted(ROOT.glob("notebooks/*.ipynb"))
