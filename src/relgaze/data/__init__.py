"""Tables, sequences and files: what every other layer shares."""
