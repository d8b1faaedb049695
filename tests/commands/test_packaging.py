"""Slipway outside its checkout. Dependencies come from the test environment, so pip needs no network."""

import json
import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support.stacks import engine

OWN_PROGRAM = """
import pulumi
import slipway
from slipway import components as c

platform = slipway.load(own_keys=["owner"])
network = c.Vpc("net", c.VpcArgs(cluster_name=platform.name, zones=2)).network
cluster = c.FargateCluster("main", c.FargateClusterArgs(name=platform.name, network=network)).cluster
karpenter = c.Karpenter("karpenter", c.KarpenterArgs(cluster=cluster))
objects = c.arguments.objects(platform, cluster, karpenter, flux=None, roles={})
c.FluxNodePools("objects", objects, pulumi.ResourceOptions(providers=[cluster.provider]))
pulumi.export("owner", pulumi.Config().require("owner"))
pulumi.export("from", c.__file__)
"""
OWN_STACK = """
config:
  aws:region: us-west-2
  mine:owner: me
  mine:manifests: []
  mine:flux: {enabled: false}
  mine:nodeClasses: {default: {ami: al2023@latest}}
  mine:nodePools: {arm: {limits: {cpu: 8}, requirements: {kubernetes.io/arch: [arm64]}}}
"""
OFFLINE = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check")


def run(*command, cwd=None):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_slipway_runs_a_users_own_program(repository, tmp_path, route):
    environment, project = tmp_path / "env", tmp_path / "mine"
    venv.create(environment, symlinks=True)
    python = environment / "bin" / "python"
    # A folder named in a .pth file lends its packages, but not the checkout's editable install.
    (next(environment.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    source = f"git+{repository.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
        (source,) = tmp_path.glob("slipway-*.whl")
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", source, cwd=tmp_path)

    project.mkdir()
    (project / "Pulumi.yaml").write_text("name: mine\nruntime: python\n")
    (project / "Pulumi.dev.yaml").write_text(OWN_STACK)
    (project / "__main__.py").write_text(OWN_PROGRAM)
    plan = json.loads(run(environment / "bin" / "slipway", "plan", "--json", cwd=project))
    assert "NodePool arm" in [resource["label"] for resource in plan["resources"]]
    assert plan["outputs"]["owner"] == "me"
    assert plan["outputs"]["from"].startswith(str(environment))


def test_pulumi_new_gives_a_project_under_its_own_name(slipway, repository, tmp_path):
    project = tmp_path / "acme"
    with engine() as pulumi:
        made = pulumi.box.pulumi(
            "new", str(repository), "--name", "acme", "--dir", str(project), "--generate-only", "--yes"
        )
    assert made.returncode == 0, made.stderr
    stack = project / "Pulumi.dev.yaml"
    stack.write_text(stack.read_text() + "  acme:network: {nat: perZone}\n")
    code, plan, _ = slipway("plan", "-C", project, "--json")
    assert (code, plan["outputs"]["clusterName"]) == (0, "acme-dev")
    assert sum("NatGateway" in resource["label"] for resource in plan["resources"]) == 2  # dev's zones, acme's NATs
