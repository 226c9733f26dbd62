"""Average cuts of normalized affinity."""
