"""The Fargate profile for Karpenter, Flux and CoreDNS, and where their logs go."""

import json
from collections.abc import Mapping

import pulumi
import pulumi_aws as aws

from slipway import policies
from slipway.objects.context import LOGGING_NAMESPACE
from slipway.objects.model import FLUX_NAMESPACE

from . import kube
from .cluster import Cluster
from .iam import role_with_policies
from .logs import log_group
from .network import Network


def _log_group_name(cluster: Cluster) -> str:
    return f"/aws/eks/{cluster.name}/fargate"


def profile(
    prefix: str,
    cluster: Cluster,
    network: Network,
    karpenter_namespace: str,
    tags: Mapping[str, str],
    parent: pulumi.Resource,
) -> tuple["aws.eks.FargateProfile", "aws.iam.Role"]:
    account = cluster.account
    own_profiles = {"ArnLike": {"aws:SourceArn": account.arn("eks", f"fargateprofile/{cluster.name}/*")}}
    role, permissions = role_with_policies(
        f"{prefix}-fargate",
        called=account.name_for(cluster.name, "fargate"),
        trust=json.dumps(policies.trust_service("eks-fargate-pods.amazonaws.com", own_profiles)),
        policy_arns=[account.managed_policy("AmazonEKSFargatePodExecutionRolePolicy")],
        policy=json.dumps(policies.document(policies.write_logs(account, _log_group_name(cluster)))),
        tags=tags,
        parent=parent,
    )
    # Profiles are immutable, so the selectors are the same with Flux on or off. Pulumi's random suffix lets a
    # replacement exist beside the old one, and the leading word keeps the name clear of the reserved `eks-`.
    made = aws.eks.FargateProfile(
        f"fargate-{prefix}",
        cluster_name=cluster.eks_name,
        pod_execution_role_arn=role.arn,
        subnet_ids=network.core_subnet_ids,
        selectors=[
            {"namespace": karpenter_namespace, "labels": {"app.kubernetes.io/name": "karpenter"}},
            {"namespace": FLUX_NAMESPACE},
            {"namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}},
        ],
        tags=tags or None,
        opts=pulumi.ResourceOptions(parent=parent, depends_on=[*permissions, *network.egress]),
    )
    return made, role


def logging(
    prefix: str, cluster: Cluster, tags: Mapping[str, str], parent: pulumi.Resource
) -> tuple[pulumi.Resource, pulumi.Resource]:
    """The namespace and the ConfigMap of Fargate's log router. Only pods that start after them are logged."""
    group = log_group(f"{prefix}-fargate", _log_group_name(cluster), tags, parent)
    opts = pulumi.ResourceOptions(parent=parent, provider=cluster.provider, depends_on=list(cluster.access))
    namespace = kube.namespace(f"{prefix}-logging", LOGGING_NAMESPACE, opts, {LOGGING_NAMESPACE: "enabled"})
    output = {
        "Name": "cloudwatch_logs",
        "Match": "*",
        "region": cluster.account.region,
        "log_group_name": _log_group_name(cluster),
        "log_stream_prefix": "pod-",
        "auto_create_group": "false",
    }
    body = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "aws-logging", "namespace": LOGGING_NAMESPACE},
        "data": {"output.conf": "[OUTPUT]\n" + "".join(f"    {key} {value}\n" for key, value in output.items())},
    }
    return namespace, kube.KubernetesObject(f"{prefix}-logging", body, kube.after(opts, [namespace, group]))
