"""`${NAME}` in string values.

The name, region and partition are known from the settings and are put in before validation. The others come from AWS:
validation sees a sample of the right shape, and the components put in the real value.
"""

import re
from collections.abc import Mapping
from typing import Any

from .data import map_leaves

ROLE_PREFIX = "ROLE_ARN_"
EARLY = ("CLUSTER_NAME", "AWS_REGION", "AWS_PARTITION")
_SAMPLES = {
    "AWS_ACCOUNT_ID": "123456789012",
    "CLUSTER_ENDPOINT": "https://cluster.example.com",
    "NODE_INSTANCE_PROFILE": "node-profile",
    "VPC_ID": "vpc-0123456789abcdef0",
}
BUILT_IN = (*EARLY, *_SAMPLES)
_USE = re.compile(r"(\$?)\$\{([A-Za-z_]\w*)\}", re.ASCII)


def for_role(name: str) -> str:
    return ROLE_PREFIX + name.upper().replace("-", "_")


def is_ours(name: str) -> bool:
    return name in BUILT_IN or name.startswith(ROLE_PREFIX)


def used_in(text: str) -> list[str]:
    return [name for escape, name in _USE.findall(text) if not escape] if "${" in text else []


def replace(text: str, values: Mapping[str, str]) -> str:
    """Put in the given values. Escapes stay, so that a later pass does not take them for variables."""
    return _USE.sub(lambda use: use[0] if use[1] else values.get(use[2], use[0]), text)


def replace_in(data: Any, values: Mapping[str, str]) -> Any:
    return map_leaves(data, lambda leaf: replace(leaf, values) if isinstance(leaf, str) and "${" in leaf else leaf)


def finish(text: str, values: Mapping[str, str]) -> str:
    """The last pass: put in the given values, and turn `$${NAME}` into `${NAME}`."""
    return _USE.sub(lambda use: use[0][1:] if use[1] else values.get(use[2], use[0]), text)


def finish_in(data: Any, values: Mapping[str, str]) -> Any:
    return map_leaves(data, lambda leaf: finish(leaf, values) if isinstance(leaf, str) else leaf)


def sampled(text: str) -> str:
    if "${" not in text:
        return text
    roles = {name: "arn:aws:iam::123456789012:role/sample" for name in used_in(text) if name.startswith(ROLE_PREFIX)}
    return finish(text, _SAMPLES | roles)
