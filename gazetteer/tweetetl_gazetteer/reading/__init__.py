"""Files of polygons, in any format and projection, as shapely geometries in degrees."""
