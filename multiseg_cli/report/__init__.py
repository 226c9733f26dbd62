"""The HTML page and figures."""
