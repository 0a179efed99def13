"""How many votes or likes a post will get."""
