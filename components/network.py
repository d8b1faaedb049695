"""What a cluster needs to know about its network, whoever made it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi


@dataclass(frozen=True, kw_only=True)
class Network:
    vpc_id: pulumi.Input[str]
    private_subnet_ids: Sequence[pulumi.Input[str]]
    core_subnet_ids: Sequence[pulumi.Input[str]]
    """Two private subnets in two zones, for the control plane and Fargate. EKS fixes their zones at creation."""
    public_subnet_ids: Sequence[pulumi.Input[str]] = ()
    egress: Sequence[pulumi.Resource] = ()
    """All that a pod needs to reach AWS. The ids above do not depend on it, so the control plane need not wait."""
