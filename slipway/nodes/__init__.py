"""Which instance types a NodePool's requirements admit."""
