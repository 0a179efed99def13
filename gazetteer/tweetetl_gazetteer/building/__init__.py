"""Build gazetteers from polygons or populations, check them, and export their outlines."""
