"""Karpenter, Flux and other Kubernetes objects: loaded, overridden, filled in, checked and ordered."""
