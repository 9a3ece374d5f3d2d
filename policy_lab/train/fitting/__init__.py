"""From labelled decisions to a model: `pipeline` fits a new one, and `continuing` changes one that exists."""
