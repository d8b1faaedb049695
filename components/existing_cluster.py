"""A cluster that Slipway did not make."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi

from slipway.aws import Account
from slipway.settings.config import Login

from .cluster import Cluster, connect


@dataclass(frozen=True, kw_only=True)
class FoundCluster:
    """What `look_up_cluster` returns."""

    account: Account
    name: str
    version: str
    endpoint: str
    certificate_authority: str
    oidc_provider_arn: str
    oidc_issuer: str
    vpc_id: str
    subnet_ids: Sequence[str]
    security_group_ids: Sequence[str]


class ExistingCluster(pulumi.ComponentResource):
    """Makes a Kubernetes provider, and nothing in AWS."""

    def __init__(
        self, name: str, found: FoundCluster, login: Login | None = None, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("slipway:index:ExistingCluster", name, None, opts)
        kubeconfig, provider = connect(
            name,
            found.name,
            found.account.region,
            found.endpoint,
            found.certificate_authority,
            login or Login(),
            pulumi.ResourceOptions(parent=self),
        )
        self.cluster = Cluster(
            account=found.account,
            name=found.name,
            eks_name=found.name,
            version=found.version,
            endpoint=found.endpoint,
            kubeconfig=kubeconfig,
            provider=provider,
            oidc_provider_arn=found.oidc_provider_arn,
            oidc_issuer=found.oidc_issuer,
            vpc_id=found.vpc_id,
            node_subnet_ids=found.subnet_ids,
            node_security_group_ids=found.security_group_ids,
        )
        self.register_outputs({"endpoint": found.endpoint})
