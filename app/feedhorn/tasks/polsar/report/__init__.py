"""A map's accuracy report: the document, how it is worked out, and its CSV and HTML forms."""
