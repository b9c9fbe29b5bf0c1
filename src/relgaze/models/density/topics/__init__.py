"""The mixture of topic models (thesis 4.3.2): a latent Dirichlet allocation for each class."""
