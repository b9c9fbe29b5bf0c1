"""What the models see of a batch: its visits in time order, and the features made from them."""
