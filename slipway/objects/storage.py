"""The default StorageClass that comes with the EBS CSI add-on."""

from ..data import dig, present
from ..settings import Settings
from ..settings.infrastructure import EBS_CSI
from .model import KubeObject

_DEFAULT = "storageclass.kubernetes.io/is-default-class"


def default_class(objects: list[KubeObject], settings: Settings) -> list[KubeObject]:
    """A `gp3` class or a default class in the manifests takes its place."""
    classes = [one for one in objects if one.is_a("StorageClass")]
    taken = any(
        one.name == "gp3" or str(dig(one.body, "metadata", "annotations", _DEFAULT)).lower() == "true"
        for one in classes
    )
    if EBS_CSI not in settings.cluster.addons or taken:
        return []
    gp3 = KubeObject.new(
        "StorageClass",
        "gp3",
        f"cluster.addons.{EBS_CSI}",
        provisioner="ebs.csi.aws.com",
        parameters=present(type="gp3", encrypted="true", kmsKeyId=settings.karpenter.ebs_kms_key_arn),
        volumeBindingMode="WaitForFirstConsumer",
        allowVolumeExpansion=True,
        reclaimPolicy="Delete",
    )
    gp3.body["metadata"]["annotations"] = {_DEFAULT: "true"}
    return [gp3]
