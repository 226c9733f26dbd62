"""Images in; label maps, overlays, dumps and tables out."""
