"""The bundled models, a folder each."""
