"""A map's classes in the two forms that GDAL, and so QGIS, reads: an attribute table and category names."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from feedhorn.io.writers.label_map import LegendEntry

INTEGER, STRING = 0, 2  # GDALRATFieldType
# Each column's name, type and GDALRATFieldUsage.
COLUMNS = (
    ("Value", INTEGER, 5),
    ("Class", STRING, 2),
    ("Code", STRING, 0),
    ("Red", INTEGER, 6),
    ("Green", INTEGER, 7),
    ("Blue", INTEGER, 8),
)
NOT_IN_XML = re.compile("[\0-\x1f\ufffe\uffff]")


def metadata_item(legend: Sequence[LegendEntry]) -> bytes:
    """Return the attribute table as an item of a TIFF's GDAL_METADATA tag. GDAL before 3.12 ignores it."""
    item = Element("Item", name="DEFAULT_RASTER_ATTRIBUTE_TABLE", sample="0", role="rat")
    item.append(_attribute_table(legend))
    return tostring(item, "unicode").encode()


def sidecar(legend: Sequence[LegendEntry]) -> bytes:
    """Return the content of a map's .aux.xml file, which every release of GDAL reads."""
    band = SubElement(root := Element("PAMDataset"), "PAMRasterBand", band="1")
    categories, names = SubElement(band, "CategoryNames"), {entry.id: entry.name for entry in legend}
    for value in range(max(names) + 1):
        _add_text(categories, "Category", names.get(value, ""))
    band.append(_attribute_table(legend))
    return tostring(root, "unicode").encode()


def _attribute_table(legend: Sequence[LegendEntry]) -> Element:
    table = Element("GDALRasterAttributeTable", tableType="thematic")
    for index, column in enumerate(COLUMNS):
        definition = SubElement(table, "FieldDefn", index=str(index))
        for tag, value in zip(("Name", "Type", "Usage"), column, strict=True):
            _add_text(definition, tag, value)
    for index, entry in enumerate(legend):
        row = SubElement(table, "Row", index=str(index))
        for cell in (entry.id, entry.name, entry.code, *bytes.fromhex(entry.color[1:])):
            _add_text(row, "F", cell)
    return table


def _add_text(parent: Element, tag: str, value: object) -> None:
    SubElement(parent, tag).text = NOT_IN_XML.sub(" ", str(value))
