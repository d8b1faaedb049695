"""The stack's settings: how they are read, their types, and the rules between them."""

from .config import StackConfig
from .root import Settings

__all__ = ["Settings", "StackConfig"]
