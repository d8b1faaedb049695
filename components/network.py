"""What a cluster needs to know about its network, whoever made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pulumi
import pulumi_aws as aws


@dataclass(frozen=True, kw_only=True)
class Network:
    vpc_id: pulumi.Input[str]
    private_subnet_ids: Sequence[pulumi.Input[str]]
    core_subnet_ids: Sequence[pulumi.Input[str]]
    """Two private subnets in two zones, for the control plane and Fargate. EKS fixes their zones at creation."""
    public_subnet_ids: Sequence[pulumi.Input[str]] = ()
    egress: Sequence[pulumi.Resource] = ()
    """All that a pod needs to reach AWS. The ids above do not depend on it, so the control plane need not wait."""


def allow_https(
    name: str,
    group_id: pulumi.Input[str],
    cidr: str,
    purpose: str,
    tags: Mapping[str, str],
    opts: pulumi.ResourceOptions,
) -> pulumi.Resource:
    return aws.vpc.SecurityGroupIngressRule(
        name,
        security_group_id=group_id,
        description=purpose,
        cidr_ipv4=cidr,
        ip_protocol="tcp",
        from_port=443,
        to_port=443,
        tags=tags or None,
        opts=opts,
    )
