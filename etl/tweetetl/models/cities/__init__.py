"""Which of a list of cities a text is from."""
