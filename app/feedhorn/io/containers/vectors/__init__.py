"""Vector layers: GeoPackage, Shapefile and GeoJSON."""
