"""Scripts for maintainers. The wheel leaves them out."""
