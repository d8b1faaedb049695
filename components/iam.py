"""IAM roles with their policies."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pulumi
import pulumi_aws as aws

from slipway import policies
from slipway.aws import arn_label
from slipway.data import Json

from .cluster import Cluster


def role_with_policies(
    name: str,
    *,
    called: str,
    trust: pulumi.Input[str],
    policy_arns: Sequence[str] = (),
    policy: pulumi.Input[str] | None = None,
    tags: Mapping[str, str],
    parent: pulumi.Resource,
) -> tuple["aws.iam.Role", list[pulumi.Resource]]:
    """A role, and what to depend on in order to have its permissions."""
    opts = pulumi.ResourceOptions(parent=parent)
    role = aws.iam.Role(name, name=called, assume_role_policy=trust, tags=tags or None, opts=opts)
    attached: list[pulumi.Resource] = [
        aws.iam.RolePolicyAttachment(f"{name}-{arn_label(arn)}", role=role.name, policy_arn=arn, opts=opts)
        for arn in sorted({*policy_arns})
    ]
    if policy is not None:
        attached.append(aws.iam.RolePolicy(name, name="slipway", role=role.name, policy=policy, opts=opts))
    return role, [role, *attached]


def service_account_trust(cluster: Cluster, namespace: str, name: str) -> pulumi.Output[str]:
    return pulumi.Output.all(cluster.oidc_provider_arn, cluster.oidc_issuer).apply(
        lambda oidc: json.dumps(policies.trust_service_account(oidc[0], oidc[1], namespace, name))
    )


@dataclass(frozen=True, kw_only=True)
class ServiceAccountRoleArgs:
    cluster: Cluster
    namespace: str
    service_account: str
    policy_arns: Sequence[str] = ()
    policy: Json | None = None
    tags: Mapping[str, str] = field(default_factory=dict)


class ServiceAccountRole(pulumi.ComponentResource):
    """A role that one service account assumes by IRSA."""

    def __init__(self, name: str, args: ServiceAccountRoleArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("slipway:index:ServiceAccountRole", name, None, opts)
        role, self.permissions = role_with_policies(
            name,
            called=args.cluster.account.name_for(args.cluster.name, name),
            trust=service_account_trust(args.cluster, args.namespace, args.service_account),
            policy_arns=args.policy_arns,
            policy=json.dumps(args.policy) if args.policy else None,
            tags=args.tags,
            parent=self,
        )
        self.arn = role.arn
        self.register_outputs({"arn": self.arn})
