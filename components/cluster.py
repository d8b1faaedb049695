"""What the other components need to know about a cluster, whoever made it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import pulumi
import pulumi_kubernetes as k8s

from slipway.aws import Account
from slipway.settings.config import Login


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """The lists at the end exist because an ARN or an id alone orders nothing that hangs on it."""

    account: Account
    name: str
    eks_name: pulumi.Input[str]
    """The same name from the control plane itself, so that what takes it is made anew when that is."""
    version: str
    endpoint: pulumi.Input[str]
    kubeconfig: pulumi.Input[str]
    provider: k8s.Provider
    oidc_provider_arn: pulumi.Input[str]
    oidc_issuer: pulumi.Input[str]
    """Without a scheme."""
    vpc_id: pulumi.Input[str]
    node_subnet_ids: Sequence[pulumi.Input[str]]
    node_security_group_ids: Sequence[pulumi.Input[str]]
    fargate_role_arn: pulumi.Input[str] | None = None
    namespaces: dict[str, pulumi.Resource] = field(default_factory=dict)
    access: Sequence[pulumi.Resource] = ()
    """What lets the runner reach the API. Every Kubernetes resource comes after it."""
    pods: Sequence[pulumi.Resource] = ()
    """What a controller's pods need before they are created."""
    networking: Sequence[pulumi.Resource] = ()
    """What a node needs to become Ready."""
    dns: Sequence[pulumi.Resource] = ()


def _sign_in_flags(login: Login) -> list[str]:
    return [
        *(("--profile", login.profile) if login.profile else ()),
        *(("--role-arn", login.role_arn) if login.role_arn else ()),
    ]


def update_kubeconfig_command(name: str, region: str, login: Login) -> list[str]:
    return ["aws", "eks", "update-kubeconfig", "--region", region, "--name", name, *_sign_in_flags(login)]


def connect(
    name: str,
    cluster_name: str,
    region: str,
    endpoint: pulumi.Input[str],
    authority: pulumi.Input[str],
    login: Login,
    opts: pulumi.ResourceOptions,
) -> tuple[pulumi.Output[str], k8s.Provider]:
    """A kubeconfig that holds no token, so that it never differs between runs, and a provider that uses it."""
    get_token = ["--region", region, "eks", "get-token", "--cluster-name", cluster_name, "--output", "json"]
    command = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "aws",
        "args": [*get_token, *_sign_in_flags(login)],
    }

    def write(found: Sequence[str]) -> str:
        server, data = found
        return json.dumps(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": cluster_name, "cluster": {"server": server, "certificate-authority-data": data}}],
                "users": [{"name": cluster_name, "user": {"exec": command}}],
                "contexts": [{"name": cluster_name, "context": {"cluster": cluster_name, "user": cluster_name}}],
                "current-context": cluster_name,
            }
        )

    kubeconfig = cast("pulumi.Output[str]", pulumi.Output.secret(pulumi.Output.all(endpoint, authority).apply(write)))
    provider = k8s.Provider(
        f"{name}-kubernetes",
        kubeconfig=kubeconfig,
        # Unlike a name, the endpoint changes when the cluster is made anew, and only then.
        cluster_identifier=endpoint,
        enable_config_map_mutable=True,
        enable_secret_mutable=True,
        opts=opts,
    )
    return kubeconfig, provider
