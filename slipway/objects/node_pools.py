"""NodePools: shorthands, the default drain limit, and checks on what they can launch."""

from collections.abc import Sequence
from typing import Any

from ..data import Json, dig, entries_at, map_at, merge, nested
from ..kinds import node_pool
from ..nodes import labels
from ..nodes.catalogue import Requirement, built_in, requirement, requirements_of
from ..nodes.checks import check_requirements, outside_zones
from ..problems import Path, Report, dotted, shown
from ..schema import validate
from ..settings.karpenter_values import feature_gates
from .context import Context
from .model import KubeObject
from .overrides import put, put_spec_fields, targets

GRACE_PERIOD = ("template", "spec", "terminationGracePeriod")
CLASS_NAME = ("template", "spec", "nodeClassRef", "name")
_REQUIREMENTS = ("template", "spec", "requirements")
_DEFAULT_GRACE_PERIOD = "1h"
_SHORTHANDS: dict[str, Path] = {
    "nodeClass": CLASS_NAME,
    "labels": ("template", "metadata", "labels"),
    "terminationGracePeriod": GRACE_PERIOD,
    **{key: ("template", "spec", key) for key in ("taints", "startupTaints", "expireAfter")},
}
_GATED = {"NodeOverlay": "nodeOverlay", "CapacityBuffer": "capacityBuffer"}


def apply_overrides(objects: list[KubeObject], context: Context) -> None:
    for pool in objects:
        if pool.is_a("NodePool") and map_at(pool.spec, "template", "spec") and dig(pool.spec, *GRACE_PERIOD) is None:
            pool.body["spec"] = merge(pool.spec, nested(GRACE_PERIOD, _DEFAULT_GRACE_PERIOD))
    for pool, override, setting, new in targets(objects, "NodePool", context.settings.node_pools, context.report):
        if new:
            reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
            node = {"nodeClassRef": reference, "requirements": [], "terminationGracePeriod": _DEFAULT_GRACE_PERIOD}
            pool.body["spec"] = {"template": {"spec": node}}
        for key, value in override.shorthands().items():
            if key in _SHORTHANDS:
                put(pool, _SHORTHANDS[key], value, (*setting, key))
            elif key == "requirements":
                _merge_requirements(pool, value, (*setting, key), context)
        put_spec_fields(pool, override, setting, context.report)


def _merge_requirements(pool: KubeObject, wanted: Any, setting: Path, context: Context) -> None:
    if not isinstance(wanted, dict):  # upstream's list, which replaces
        put(pool, _REQUIREMENTS, [] if wanted is None else wanted, setting)
        return
    old = [entry for _, entry in entries_at(pool.spec, *_REQUIREMENTS)]
    merged = [entry for entry in old if entry.get("key") not in list(wanted)]
    for key, value in sorted(wanted.items()):
        before = [entry for entry in old if entry.get("key") == key]
        if value is None:
            if not before:
                context.report.warn(dotted((*setting, key)), "removes nothing: the pool has no such requirement.")
            continue
        if isinstance(value, dict) and "operator" not in value and "values" not in value and before:
            entry = merge(before[0], value)  # only minValues: keep the manifest's operator and values
        else:
            entry = merge({"operator": "In"}, value if isinstance(value, dict) else {"values": value})
        if "values" in entry and not isinstance(entry["values"], list | dict):
            entry["values"] = [entry["values"]]
        path = ("spec", *_REQUIREMENTS, len(merged))
        pool.set_by[path] = pool.set_by[(*path, "key")] = (*setting, key)
        if not isinstance(value, dict):
            pool.set_by[(*path, "values")] = (*setting, key)
        merged.append({**entry, "key": key})
    pool.body["spec"] = merge(pool.spec, nested(_REQUIREMENTS, merged))


def _readable_requirements(pool: KubeObject) -> list[Requirement]:
    if pool.valid:
        return requirements_of(pool.spec)
    parsed = [(n, validate(node_pool.Requirement, entry)[0]) for n, entry in entries_at(pool.spec, *_REQUIREMENTS)]
    return [
        requirement(model.model_dump(exclude_unset=True), ("spec", *_REQUIREMENTS, n)) for n, model in parsed if model
    ]


def check(objects: list[KubeObject], context: Context) -> None:
    settings, report = context.settings, context.report
    gates: Json = feature_gates(settings)
    zones = settings.network.zones if isinstance(settings.network.zones, tuple) else ()
    for one in objects:
        gate = "staticCapacity" if one.is_a("NodePool") and "replicas" in one.spec else _GATED.get(one.kind)
        if gate and one.known and not gates.get(gate):
            one.tell(report, "error", (), f"does nothing until karpenter.featureGates.{gate} is true. Set it.")
        if not (one.is_a("NodePool") and one.checked):
            continue
        # The stack's own requirements go last, so that a conflict is reported where the user can mend it.
        requirements = sorted(_readable_requirements(one), key=lambda found: one.setting_at(found.path) is not None)
        if report.failed("aws:region"):
            requirements = [found for found in requirements if found.key not in (labels.ZONE, labels.REGION)]
        known_zones = () if report.failed("network.zones") else zones
        for level, path, message in check_requirements(requirements, context.region, known_zones):
            one.tell(report, level, path, message)
        if not one.spec.get("limits") and "replicas" not in one.spec:
            one.tell(report, "warning", (), "has no limits, so a runaway workload can launch any number of nodes.")
        if settings.cluster.prefix_delegation:
            xen = built_in().matching([*requirements, Requirement(labels.HYPERVISOR, "In", ("xen",))])
            if xen:
                advice = f"Require {labels.HYPERVISOR}: [nitro]."
                one.tell(report, "warning", (), f"admits {shown(min(xen))}, which cannot hold prefixes. {advice}")


def check_counted_zones(objects: Sequence[KubeObject], zones: Sequence[str], report: Report) -> None:
    """A warning only: which zones a count gives depends on the account, and the offline plan has none."""
    for one in objects:
        if one.is_a("NodePool") and one.checked and (finding := outside_zones(requirements_of(one.spec), zones)):
            one.tell(report, "warning", *finding)
