"""Colours that readers with a colour vision deficiency can tell apart."""

# Okabe and Ito's set, less its black, and then two of Paul Tol's.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#882255")
OTHER_COLOUR, TIE_COLOUR = "#ffd9c0", "#111111"


def class_colours(count: int, has_ties: bool) -> list[str]:
    """The classes beyond the set share one colour."""
    return [*CLASS_COLOURS, *[OTHER_COLOUR] * count][:count] + [TIE_COLOUR] * has_ties
