"""From a validated stack to each component's arguments."""

from collections.abc import Mapping, Sequence
from typing import Literal, cast

import pulumi

from slipway import Platform, policies, variables
from slipway.data import Json
from slipway.objects.model import FLUX_NAMESPACE
from slipway.objects.order import LOAD_BALANCER_CHART
from slipway.objects.releases import chart_name
from slipway.settings.infrastructure import BUILT_IN_ADDONS

from .addons import Addon, Addons, AddonsArgs
from .cluster import Cluster
from .fargate_cluster import FargateClusterArgs
from .flux import Flux, FluxArgs
from .flux_node_pools import FluxNodePoolsArgs
from .iam import ServiceAccountRole, ServiceAccountRoleArgs
from .karpenter import Karpenter, KarpenterArgs
from .lookups import Survey
from .network import Network
from .vpc import VpcArgs


def vpc(found: Survey) -> VpcArgs:
    platform, network = found.platform, found.platform.settings.network
    by_key = {one.key: one for one in platform.delivery.objects}
    balances = any(
        one.is_a("HelmRelease") and chart_name(one, by_key) == LOAD_BALANCER_CHART for one in by_key.values()
    )
    return VpcArgs(
        cluster_name=platform.name,
        cidr=network.cidr,
        zones=found.zones,
        nat=cast(Literal["single", "perZone", "none"], network.nat),
        extra_endpoints=["elasticloadbalancing"] if balances else [],
        flow_logs=network.flow_logs,
        tags=platform.settings.tags,
        account=found.account,
    )


def _addons(platform: Platform, *, built_in: bool) -> dict[str, Addon]:
    wanted = platform.settings.cluster.addons
    return {name: Addon(**dict(addon)) for name, addon in wanted.items() if (name in BUILT_IN_ADDONS) == built_in}


def fargate_cluster(found: Survey, network: Network) -> FargateClusterArgs:
    platform, settings = found.platform, found.platform.settings
    return FargateClusterArgs(
        **settings.cluster.model_dump(exclude={"addons", "existing"}),
        name=platform.name,
        network=network,
        karpenter_namespace=settings.karpenter.namespace,
        addons=_addons(platform, built_in=True),
        tags=settings.tags,
        login=platform.login,
        account=found.account,
    )


def karpenter(platform: Platform, cluster: Cluster) -> KarpenterArgs:
    settings = platform.settings
    return KarpenterArgs(
        **dict(settings.karpenter), cluster=cluster, isolated=settings.network.nat == "none", tags=settings.tags
    )


def flux_roles(platform: Platform, cluster: Cluster) -> dict[str, ServiceAccountRoleArgs]:
    """By controller, for those that read ECR or decrypt."""
    needs: dict[str, list[Json]] = {
        controller: policies.read_ecr(arns) for controller, arns in platform.delivery.ecr_repositories.items()
    }
    if platform.settings.flux.enabled and (key := platform.settings.flux.sops_kms_key_arn):
        needs["kustomize-controller"] = policies.decrypt(key)
    return {
        controller: ServiceAccountRoleArgs(
            cluster=cluster,
            namespace=FLUX_NAMESPACE,
            service_account=controller,
            policy=policies.document(*statements),
            tags=platform.settings.tags,
        )
        for controller, statements in needs.items()
    }


def flux(platform: Platform, cluster: Cluster, roles: Mapping[str, ServiceAccountRole]) -> FluxArgs:
    settings = platform.settings.flux
    return FluxArgs(
        version=settings.version,
        operator_version=settings.operator_version,
        size=settings.size,
        registry=settings.registry,
        extra_components=platform.delivery.flux_components,
        roles=roles,
        patches=[patch.model_dump(exclude_unset=True) for patch in settings.patches],
        kubernetes_version=cluster.version,
        avoid_karpenter_nodes=platform.settings.cluster.existing is not None,
        access=cluster.access,
        pods=cluster.pods,
    )


def workload_roles(platform: Platform, cluster: Cluster) -> dict[str, ServiceAccountRoleArgs]:
    return {
        name: ServiceAccountRoleArgs(**dict(role), cluster=cluster, tags=platform.settings.tags)
        for name, role in platform.delivery.roles.items()
    }


def objects(
    platform: Platform,
    cluster: Cluster,
    karpenter: Karpenter,
    flux: Flux | None,
    roles: Mapping[str, ServiceAccountRole],
) -> FluxNodePoolsArgs:
    settings, later_addons = platform.settings, _addons(platform, built_in=False)

    def addons(after: Sequence[pulumi.Resource]) -> Sequence[pulumi.Resource]:
        key = settings.karpenter.ebs_kms_key_arn
        args = AddonsArgs(cluster=cluster, addons=later_addons, after=after, ebs_kms_key_arn=key, tags=settings.tags)
        return Addons("addons", args).addons

    return FluxNodePoolsArgs(
        objects=platform.delivery.objects,
        variables={
            "AWS_ACCOUNT_ID": cluster.account.id,
            "CLUSTER_ENDPOINT": cluster.endpoint,
            "NODE_INSTANCE_PROFILE": karpenter.instance_profile,
            "VPC_ID": cluster.vpc_id,
            **{variables.for_role(name): role.arn for name, role in roles.items()},
        },
        subnet_ids=cluster.node_subnet_ids,
        security_group_ids=cluster.node_security_group_ids,
        secrets=settings.secrets,
        namespaces=cluster.namespaces | karpenter.namespaces | (flux.namespaces if flux else {}),
        access=cluster.access,
        karpenter=karpenter.ready,
        flux=[*flux.ready, *cluster.dns] if flux else (),
        with_nodes=[*cluster.dns, *(resource for role in roles.values() for resource in role.permissions)],
        addons=addons if later_addons else None,
    )
