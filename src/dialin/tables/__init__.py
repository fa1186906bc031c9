"""Studies as tables: CSV, xlsx and data frames."""

from dialin.tables.importing import Imported, import_table
from dialin.tables.inferring import Inferred, read_candidates, study_from_table
from dialin.tables.reading import Choices
from dialin.tables.sheet import Format
from dialin.tables.template import Template
from dialin.tables.writing import csv_text, export, to_frame, write_table

__all__ = [
    "Choices",
    "Format",
    "Imported",
    "Inferred",
    "Template",
    "csv_text",
    "export",
    "import_table",
    "read_candidates",
    "study_from_table",
    "to_frame",
    "write_table",
]
