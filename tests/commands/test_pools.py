import sys

import pytest

from tests.support.needs import ROOT
from tests.support.paging import paged_moto


@pytest.fixture
def pools(slipway, tmp_path):
    def run(settings, *args):
        stack = tmp_path / "stack.yaml"
        stack.write_text(f"config: {{aws:region: us-west-2, {settings}}}")
        return slipway("pools", "-C", ROOT, "--stack", stack, *args)

    return run


GPU = "manifests: [manifests/base, manifests/examples/gpu-pool.yaml]"
M5 = "nodePools: {default: {requirements: {karpenter.k8s.aws/instance-family: [m5]}}}"


def test_what_a_pool_can_launch(pools):
    code, out, _ = pools(M5, "--offline", "--json")
    (pool,) = out["pools"]
    assert (code, pool["families"]) == (0, ["m5"])
    assert pool["types"] == ["m5.2xlarge", "m5.4xlarge", "m5.8xlarge", "m5.xlarge"]
    assert (pool["cpu"], pool["memoryGiB"], pool["gpu"]) == (
        {"min": 4, "max": 32},
        {"min": 16, "max": 128},
        {"min": 0, "max": 0},
    )
    assert pool["excludesMost"] == {
        "requirement": "karpenter.k8s.aws/instance-family In [m5]",
        "excludes": out["known"] - 9,
    }


def test_the_account_is_read_page_by_page(pools):
    with paged_moto(100) as continued:
        code, out, _ = pools(M5, "--json")
    assert (code, out["pools"][0]["count"], continued) == (0, 4, {"DescribeInstanceTypes"})


@pytest.mark.parametrize(
    ("pod", "smallest"),
    [
        ("cpu=3.9", "m5.xlarge"),
        ("cpu=4", "m5.2xlarge"),
        ("memory=13Gi", "m5.xlarge"),
        ("memory=15Gi", "m5.2xlarge"),
        ("cpu=32", None),
    ],
)
def test_a_pod_fits_in_what_the_node_has_left(pools, pod, smallest):
    code, out, _ = pools(M5, "--offline", "--json", "--fits", pod)
    assert (out["pools"][0]["fits"]["smallest"], code) == (smallest, 0 if smallest else 3)


def test_fits_minds_limits_and_names_taints(pools):
    code, out, _ = pools(GPU, "--offline", "--fits", "cpu=6,memory=20Gi,gpu=1")
    assert code == 0
    assert "holds the pod  no" in out and "from g5.2xlarge up, if it tolerates nvidia.com/gpu:NoSchedule" in out
    assert pools("nodePools: {default: {limits: {cpu: 4}}}", "--offline", "--fits", "cpu=6")[0] == 3


def test_a_pool_that_matches_nothing_fails(pools):
    impossible = "{karpenter.k8s.aws/instance-ebs-bandwidth: {operator: Gt, values: [900000]}}"
    code, _, err = pools(f"nodePools: {{default: {{requirements: {impossible}}}}}", "--offline")
    assert code == 3
    assert "matches no instance type here: nothing meets karpenter.k8s.aws/instance-ebs-bandwidth Gt [900000]." in err


def test_without_credentials_or_moto_it_says_what_to_do(pools, monkeypatch):
    code, _, err = pools("")
    assert code == 1 and "use --offline" in err
    monkeypatch.setitem(sys.modules, "moto.ec2.models.instance_types", None)
    code, _, err = pools("", "--offline")
    assert code == 1 and "pip install" in err


@pytest.mark.parametrize(
    ("pod", "words"), [("cpus=1", '"cpu"'), ("memory=20GB", "20Gi"), ("memory=20", "unit"), ("cpu", "quantity")]
)
def test_a_malformed_pod_is_a_usage_error(pools, capsys, pod, words):
    with pytest.raises(SystemExit, match="2"):
        pools("", "--fits", pod)
    assert words in capsys.readouterr().err
