"""Where on Earth a text is from, as a point and a radius."""
