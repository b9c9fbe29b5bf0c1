"""Class-conditional hidden Markov models, on the C kernel."""
