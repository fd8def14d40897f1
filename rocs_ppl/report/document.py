"""The page around a report's sections. It holds no script and loads nothing."""

import os
from collections.abc import Iterable

from rocs_ppl import markup
from rocs_ppl.data.files import atomic_write

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
  max-width: 50em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.6em; margin-bottom: 0.4em }
h2 { font-size: 1.15em; margin: 1.8em 0 0.4em; border-bottom: 1px solid #d5d8dc }
svg { font-size: 12px; fill: #1c2430 }
image { image-rendering: pixelated }
table { border-collapse: collapse; margin: 0.8em 0; font-variant-numeric: tabular-nums }
th, td { padding: 0.15em 0.6em; border-bottom: 1px solid #eceef0; vertical-align: top }
th, td[style*=right] { white-space: nowrap }
summary { cursor: pointer }
body:has(.candidates) { max-width: 64em }
.candidates th { text-align: left }
.candidates td:not(:last-child) { overflow-wrap: break-word }
.candidates table { font-size: 0.9em; margin: 0.3em 0 }
.traces { display: grid; grid-template-columns: repeat(auto-fit, minmax(18em, 1fr)) }
"""


def write_page(title: str, sections: Iterable[str], path: str | os.PathLike[str]) -> None:
    """Write sections of HTML under a heading, atomically."""
    body = [f"<h1>{markup.text(title)}</h1>", *sections]
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{markup.text(title)}</title><style>{_STYLE}</style>"
    )
    page = "\n".join(['<!doctype html><html lang="en">', head, "<body>", *body, "</body></html>\n"])
    with atomic_write(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def section(heading: str, note: str, *parts: str) -> str:
    """A heading and a note in plain text, over parts that are HTML already."""
    return f"<h2>{markup.text(heading)}</h2>{markup.paragraphs([note])}{''.join(parts)}"
