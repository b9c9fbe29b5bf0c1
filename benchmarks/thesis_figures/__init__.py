"""The thesis's Figures 2.3 and 4.2, and learning curves that test its central claim."""
