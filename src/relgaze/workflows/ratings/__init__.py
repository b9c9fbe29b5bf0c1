"""A study's ratings: importing and gathering them, and evaluating their model."""
