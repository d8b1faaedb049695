"""Slipway's settings, objects and commands. Nothing here imports a provider SDK; `slipway.components` does."""

from .problems import InvalidStack
from .settings import Settings, StackConfig
from .stack import Platform, build, load

__all__ = ["InvalidStack", "Platform", "Settings", "StackConfig", "build", "load"]
