"""Figures and other Python tools for weightscape's results."""
