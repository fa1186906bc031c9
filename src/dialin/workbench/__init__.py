"""Studies made from a table or a preview, and `dialin app`, the page that does so with no code."""

from dialin.workbench.creating import create_from_preview, create_from_table
from dialin.workbench.tunables import PREVIEW_SUFFIXES

__all__ = ["PREVIEW_SUFFIXES", "create_from_preview", "create_from_table"]
