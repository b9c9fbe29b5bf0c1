"""Cross-validation that holds out whole questions or readers, with its scores and tests."""
