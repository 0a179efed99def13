"""Load gazetteers, borders and regions, and find which of them holds a point."""
