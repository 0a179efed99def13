"""Plots, and the HTML report that holds them."""
