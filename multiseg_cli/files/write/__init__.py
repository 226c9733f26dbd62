"""Writing each kind of output."""
