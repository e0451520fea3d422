from typing import TypedDict


class BrowseOptions(TypedDict):
    pass


Listing = browse = None
