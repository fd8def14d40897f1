"""Colours that stay distinct under the common kinds of colour blindness."""

# Paul Tol's "muted" scheme, with the most distinct colours first.
COLOURS = (
    "#332288",
    "#44aa99",
    "#cc6677",
    "#ddcc77",
    "#88ccee",
    "#882255",
    "#117733",
    "#999933",
    "#aa4499",
)
INK = "#1c2430"
SLATE = "#6b7480"
GREY = "#a8adb4"
PALE = "#d5d8dc"
SHADE = "#eceef0"
# Okabe and Ito's blue, vermilion and orange.
BLUE = "#0072b2"
VERMILION = "#d55e00"
UNKNOWN = "#e69f00"
# From Tol's "vibrant" scheme, since vermilion is too near that orange.
RED = "#cc3311"


def colour(number: int) -> str:
    """The colours in turn, over and over."""
    return COLOURS[number % len(COLOURS)]
