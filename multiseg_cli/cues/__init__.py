"""What the engines measure on pixels."""
