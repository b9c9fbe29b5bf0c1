"""Joint density models of rows of features, trained generatively or discriminatively."""
