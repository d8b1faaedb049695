"""Settings for the network, the cluster, Karpenter and Flux."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import Field

from .. import versions
from ..data import Json
from ..kinds.flux_common import Patch
from ..schema import DNS_LABEL, DNS_NAME, Bool, DnsLabel, DnsName, Fault, FreeForm, Quantity, number, one_of, text
from .fields import (
    Cidr,
    ClusterName,
    Document,
    KeyArn,
    KubernetesVersion,
    PolicyArn,
    PrincipalArn,
    PublicCidr,
    Registry,
    Release,
    Section,
    SecurityGroupId,
    SubnetId,
    VpcCidr,
    VpcId,
    Zones,
    setting,
)

BUILT_IN_ADDONS = ("vpc-cni", "kube-proxy", "eks-pod-identity-agent", "coredns")
EBS_CSI = "aws-ebs-csi-driver"
# Add-ons whose service account, and whose managed policy if it has a default one, Slipway knows.
ADDON_IDENTITIES = {
    EBS_CSI: ("kube-system/ebs-csi-controller-sa", "service-role/AmazonEBSCSIDriverPolicy"),
    "aws-efs-csi-driver": ("kube-system/efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy"),
    "vpc-cni": ("kube-system/aws-node", None),
}
IMAGE_CONTROLLERS = ("image-reflector-controller", "image-automation-controller")


class ExistingNetwork(Section):
    vpc_id: VpcId = setting("The VPC to build in. Slipway changes nothing in it.", ...)
    private_subnet_ids: Annotated[list[SubnetId], Field(min_length=1, max_length=30)] = setting(
        "Subnets for nodes. The first of each of the first two zones also holds the control plane and Fargate.", ...
    )


class Network(Section):
    cidr: VpcCidr = setting("The VPC's range, /16 to /20.", "10.0.0.0/16")
    zones: Zones | None = setting("A count or a list of names; 3 if unset, or 2 where the region has no more.")
    nat: Annotated[str, one_of("single", "perZone", "none", renamed={"false": "none", "true": "single"})] = setting(
        "NAT gateways. `none` builds VPC endpoints instead, and needs the `registry` mirrors.", "single"
    )
    flow_logs: Bool = setting("Send the VPC's flow logs to CloudWatch.", False)
    reachable_hosts: list[DnsName] = setting("With `nat: none`, hosts that the VPC reaches all the same.", list)
    existing: ExistingNetwork | None = setting("Build in a VPC that is already there.")

    @classmethod
    def rules(cls, data: Json) -> Iterator[Fault]:
        if "existing" in data:
            for key in ("cidr", "zones", "flowLogs", "nat"):
                if key in data and data[key] != "none":
                    yield (key,), "cannot apply to network.existing, since Slipway changes nothing there. Remove it."
        if "reachableHosts" in data and data.get("nat") != "none":
            yield ("reachableHosts",), "applies only with `nat: none`. Remove it."


class Addon(Section):
    version: Annotated[str, text(r"v\d+\.\d+\.\d+\S*", "an add-on version such as v1.2.3-eksbuild.1")] | None = setting(
        "If unset, EKS's default at creation, which then stays."
    )
    configuration: Document | None = setting("The add-on's configuration values, merged over Slipway's.")
    policy_arns: list[PolicyArn] | None = setting("Policies of its IRSA role. The EBS and EFS drivers have defaults.")
    service_account: Annotated[str, text(f"({DNS_LABEL}/)?{DNS_NAME}", "`name` or `namespace/name`")] | None = setting(
        "Who may assume the role: `namespace/name`, or a name in `kube-system`."
    )


class ExistingCluster(Section):
    name: ClusterName = setting("The EKS cluster to install into.", ...)
    subnet_ids: Annotated[list[SubnetId], Field(min_length=1, max_length=30)] | None = setting(
        "Subnets for node classes that select none; the cluster's own if unset."
    )
    security_group_ids: Annotated[list[SecurityGroupId], Field(min_length=1, max_length=30)] | None = setting(
        "Security groups for node classes that select none; the cluster's own if unset."
    )


class Cluster(Section):
    renamed: ClassVar = {"name": "name, at the top level", "kubernetesVersion": "version"}

    version: KubernetesVersion = setting("The Kubernetes minor. Pin it, in quotes.", versions.KUBERNETES)
    public_access: Bool = setting("Whether the API has a public endpoint. The private one is always on.", True)
    public_access_cidrs: Annotated[list[PublicCidr], Field(min_length=1, max_length=40)] | None = setting(
        "Who may reach the public endpoint; anyone if unset."
    )
    private_access_cidrs: list[Cidr] = setting("Who may reach the private endpoint, besides nodes and pods.", list)
    admins: list[PrincipalArn] = setting("IAM roles and users with full access, besides the cluster's creator.", list)
    viewers: list[PrincipalArn] = setting("IAM roles and users that may read all but Secrets.", list)
    logs: list[Annotated[str, one_of("api", "audit", "authenticator", "controllerManager", "scheduler")]] = setting(
        "Control plane logs to send to CloudWatch.", list
    )
    secrets_kms_key_arn: KeyArn | None = setting("Your key for envelope encryption. It cannot be changed or removed.")
    deletion_protection: Bool = setting("Have EKS refuse to delete the control plane.", False)
    prefix_delegation: Bool = setting("Give nodes address prefixes, and room for 110 pods each.", False)
    addons: dict[Annotated[str, text(r"[a-z0-9][a-z0-9_.-]*", "an add-on's name")], Addon] = setting(
        "EKS add-ons by name. The four built-in ones can be pinned and configured here too.", dict
    )
    existing: ExistingCluster | None = setting("Install only Karpenter, Flux and the objects, into this cluster.")

    @classmethod
    def rules(cls, data: Json) -> Iterator[Fault]:
        if "existing" in data:
            for key in data.keys() - {"existing"}:
                yield (key,), "cannot apply to cluster.existing, which Slipway does not manage. Remove it."


class Karpenter(Section):
    version: Release = setting("The version of both charts.", versions.KARPENTER)
    namespace: DnsLabel = setting("Where the controller runs.", "karpenter")
    replicas: Annotated[int, number(1, 10)] = setting("Controller pods: one leads, and the others stand by.", 2)
    cpu: Quantity = setting("CPU request and limit of each pod.", "1")
    memory: Quantity = setting("Memory request and limit of each pod.", "1Gi")
    host_network: Bool = setting("Run on the node's network, for Calico or Cilium. Existing clusters only.", False)
    feature_gates: dict[str, Bool] = setting("Karpenter's feature gates, by chart key.", dict)
    ebs_kms_key_arn: KeyArn | None = setting("Your key for node volumes and the gp3 StorageClass.")
    registry: Registry | None = setting("A mirror that holds `karpenter`, `karpenter-crd` and `controller`.")
    values: FreeForm = setting("Helm values, merged over Slipway's.", dict)


class Flux(Section):
    enabled: Bool = setting("`false` also drops the Flux objects in `manifests`.", True)
    version: Release = setting("Flux's version. The operator must carry it.", versions.FLUX)
    operator_version: Release = setting("The Flux Operator's version.", versions.FLUX_OPERATOR)
    size: Annotated[str, one_of("small", "medium", "large")] = setting("Concurrency and pod sizes.", "small")
    registry: Registry | None = setting(
        "A mirror that holds each controller's image, `flux-operator` and `charts/flux-operator`."
    )
    sops_kms_key_arn: KeyArn | None = setting("A key with which Kustomizations decrypt SOPS files.")
    extra_components: list[Annotated[str, one_of(*IMAGE_CONTROLLERS, "source-watcher")]] = setting(
        "Controllers to run for objects that arrive from Git, which Slipway cannot see.", list
    )
    patches: list[Patch] = setting("Kustomize patches (`target`, `patch`) for Flux's own manifests.", list)
