"""What a node has left for pods, after the overheads that Karpenter assumes."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..data import MIB, Json, dig, map_at, quantity
from . import labels

_VM_OVERHEAD = 0.075
_CPU_RESERVED = ((0, 1, 0.06), (1, 2, 0.01), (2, 4, 0.005), (4, float("inf"), 0.0025))


@dataclass(frozen=True)
class Room:
    cpu: float = 0
    memory: float = 0
    """In bytes."""
    gpu: float = 0

    def holds(self, pod: "Room") -> bool:
        return self.cpu >= pod.cpu and self.memory >= pod.memory and self.gpu >= pod.gpu


def size_of(node: Mapping[str, str]) -> Room:
    return Room(int(node[labels.CPU]), int(node[labels.MEMORY]) * MIB, int(node.get(labels.GPU_COUNT, 0)))


def pods_by_addresses(info: Json) -> int:
    """The default pod limit of a DescribeInstanceTypes entry."""
    network = info["NetworkInfo"]
    card = dig(network, "NetworkCards", network.get("DefaultNetworkCardIndex", 0)) or network
    return int(card["MaximumNetworkInterfaces"] * (network["Ipv4AddressesPerInterface"] - 1) + 2)


def allocatable(node: Mapping[str, str], default_pods: int, kubelet: Json) -> Room:
    """DaemonSets take their share of this too."""
    size = size_of(node)
    memory = (size.memory - (64 * MIB if node[labels.ARCH] == "arm64" else 0)) * (1 - _VM_OVERHEAD)
    reserved = {
        "cpu": sum(max(min(size.cpu, end) - start, 0) * share for start, end, share in _CPU_RESERVED),
        "memory": (11 * kubelet.get("maxPods", default_pods) + 255) * MIB,
    } | {name: quantity(amount) for name, amount in map_at(kubelet, "kubeReserved").items()}
    system = {name: quantity(amount) for name, amount in map_at(kubelet, "systemReserved").items()}
    threshold = str(map_at(kubelet, "evictionHard").get("memory.available") or "100Mi")
    eviction = memory * float(threshold[:-1]) / 100 if threshold.endswith("%") else quantity(threshold)
    return Room(
        size.cpu - reserved["cpu"] - system.get("cpu", 0),
        memory - reserved["memory"] - system.get("memory", 0) - eviction,
        size.gpu,
    )
