"""Objects made from the `crossplane` setting."""

from collections.abc import Iterator

from .. import variables, versions
from ..aws import ROLE_ANNOTATION
from ..data import Json
from ..kinds import KINDS
from ..settings.delivery import Crossplane, WorkloadRole
from . import releases
from .context import CROSSPLANE_NAMESPACE, Context
from .model import KubeObject

NAME = "crossplane"
_IDENTITY = "provider-aws"
_PACKAGES = "pkg.crossplane.io"


def role(settings: Crossplane) -> WorkloadRole:
    return WorkloadRole.model_construct(
        namespace=CROSSPLANE_NAMESPACE, service_account=_IDENTITY, policy_arns=settings.policy_arns
    )


def from_settings(settings: Crossplane) -> Iterator[KubeObject]:
    yield KubeObject.new("Namespace", CROSSPLANE_NAMESPACE, NAME)
    yield KubeObject.new("HelmRepository", NAME, NAME, spec={"interval": "1h", "url": versions.CROSSPLANE_CHARTS})
    chart = {"chart": NAME, "version": settings.version, "sourceRef": {"kind": "HelmRepository", "name": NAME}}
    spec: Json = releases.defaults(NAME, CROSSPLANE_NAMESPACE) | {"chart": {"spec": chart}}
    spec["install"]["createNamespace"] = False
    yield KubeObject.new("HelmRelease", NAME, NAME, spec=spec)

    # One account of our own: providers that share a `serviceAccountTemplate` name fight over it.
    role_arn = f"${{{variables.for_role(NAME)}}}"
    account = KubeObject.new("ServiceAccount", _IDENTITY, NAME, CROSSPLANE_NAMESPACE)
    account.body["metadata"]["annotations"] = {ROLE_ANNOTATION: role_arn}
    yield account
    pod = {"spec": {"serviceAccountName": _IDENTITY, "containers": [{"name": "package-runtime"}]}}
    runtime = {"deploymentTemplate": {"spec": {"selector": {}, "template": pod}}}
    yield KubeObject.new(KINDS[_PACKAGES, "DeploymentRuntimeConfig"], _IDENTITY, NAME, spec=runtime)

    # The family carries the name that Crossplane would give it as a dependency, so that ours is the only one.
    for package in ("provider-family-aws", *(f"provider-aws-{service}" for service in sorted({*settings.providers}))):
        spec = {
            "package": f"{versions.CROSSPLANE_PACKAGES}/{package}:v{settings.provider_version}",
            "runtimeConfigRef": {"name": _IDENTITY},
        }
        yield KubeObject.new(KINDS[_PACKAGES, "Provider"], f"crossplane-contrib-{package}", NAME, spec=spec)
    for kind in (("aws.upbound.io", "ProviderConfig"), ("aws.m.upbound.io", "ClusterProviderConfig")):
        yield KubeObject.new(KINDS[kind], "default", NAME, spec={"credentials": {"source": "IRSA"}})


def check(objects: list[KubeObject], context: Context) -> None:
    """A managed resource needs the provider that brings its CRD."""
    settings = context.settings.crossplane
    if settings and min(map(versions.parse, (settings.version, settings.provider_version))) < (2,):
        context.report.error(NAME, "version and providerVersion must be 2.0.0 or later, for ClusterProviderConfig.")
    packages = " ".join(str(one.spec.get("package")) for one in objects if one.key[:2] == (_PACKAGES, "Provider"))
    if context.existing or context.report.is_lost(NAME) or any(one.is_a("Kustomization") for one in objects):
        return
    for one in objects:
        service, _, rest = one.group.partition(".")
        if rest in ("aws.upbound.io", "aws.m.upbound.io") and f"provider-aws-{service}:" not in packages.replace(
            "@", ":"
        ):
            one.tell(context.report, "error", (), f'needs its provider. Add "{service}" to crossplane.providers.')
