"""The VPC."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pulumi
import pulumi_aws as aws

from slipway import policies
from slipway.aws import DISCOVERY_TAG, Account, subnet_ranges

from .iam import role_with_policies
from .kube import after
from .logs import log_group
from .lookups import choose_zones, look_up_account, reporting
from .network import Network, allow_https

# What nodes, Fargate pods and Karpenter call. S3, which holds ECR's layers, has a gateway endpoint in every VPC.
_ISOLATED_SERVICES = ("ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "logs", "sqs", "ssm", "sts")
_ANYWHERE = "0.0.0.0/0"


@dataclass(frozen=True, kw_only=True)
class VpcArgs:
    cluster_name: str
    cidr: str = "10.0.0.0/16"
    zones: int | Sequence[str] | None = None
    """Names, or a count. By default 3, or 2 where the region has no more."""
    nat: Literal["single", "perZone", "none"] = "single"
    extra_endpoints: Sequence[str] = ()
    """With no NAT, more services to reach, such as `elasticloadbalancing`."""
    flow_logs: bool = False
    tags: Mapping[str, str] = field(default_factory=dict)
    account: Account | None = None
    """Looked up if not given."""


class Vpc(pulumi.ComponentResource):
    """Everything per zone is named and addressed by the zone's position, so appending one changes nothing else."""

    def __init__(self, name: str, args: VpcArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("slipway:index:Vpc", name, None, opts)
        self._prefix, self._args, self._opts = name, args, pulumi.ResourceOptions(parent=self)
        self._account = args.account or look_up_account(pulumi.InvokeOptions(parent=self))
        zones = args.zones
        if zones is None or isinstance(zones, int):
            with reporting() as report:
                zones = choose_zones(zones, self._account, report, pulumi.InvokeOptions(parent=self))
        self._egress: list[pulumi.Resource] = []

        self._vpc = aws.ec2.Vpc(
            name,
            cidr_block=args.cidr,
            enable_dns_hostnames=True,
            enable_dns_support=True,
            tags=self._tags(),
            opts=self._opts,
        )
        # With no rules given, this strips the default group of those it is born with.
        aws.ec2.DefaultSecurityGroup(name, vpc_id=self._vpc.id, tags=self._tags("default"), opts=self._opts)
        roles = {"kubernetes.io/role/internal-elb": "1", DISCOVERY_TAG: args.cluster_name}
        private = [self._subnet("private", index, zone, roles) for index, zone in enumerate(zones)]
        tables = [
            self._route_table(f"private-{index}", {index: subnet}, "private") for index, subnet in enumerate(private)
        ]
        self._s3_endpoint(tables)
        public = []
        if args.nat == "none":
            self._interface_endpoints(private[:2])
        else:
            public = [self._subnet("public", n, zone, {"kubernetes.io/role/elb": "1"}) for n, zone in enumerate(zones)]
            self._internet(public, tables)
        if args.flow_logs:
            self._flow_logs()

        self.network = Network(
            vpc_id=self._vpc.id,
            private_subnet_ids=[subnet.id for subnet in private],
            core_subnet_ids=[subnet.id for subnet in private[:2]],
            public_subnet_ids=[subnet.id for subnet in public],
            egress=self._egress,
        )
        self.register_outputs({"vpcId": self._vpc.id})

    def _tags(self, part: str = "") -> dict[str, str]:
        return {"Name": f"{self._args.cluster_name}-{part}" if part else self._args.cluster_name, **self._args.tags}

    def _subnet(self, tier: str, index: int, zone: str, roles: dict[str, str]) -> "aws.ec2.Subnet":
        private_range, public_range = subnet_ranges(self._args.cidr, index)
        return aws.ec2.Subnet(
            f"{self._prefix}-{tier}-{index}",
            vpc_id=self._vpc.id,
            availability_zone=zone,
            cidr_block=private_range if tier == "private" else public_range,
            tags=self._tags(f"{tier}-{zone}") | roles,
            opts=self._opts,
        )

    def _route_table(self, part: str, subnets: Mapping[int, "aws.ec2.Subnet"], tier: str) -> "aws.ec2.RouteTable":
        table = aws.ec2.RouteTable(
            f"{self._prefix}-{part}", vpc_id=self._vpc.id, tags=self._tags(part), opts=self._opts
        )
        self._egress += [
            aws.ec2.RouteTableAssociation(
                f"{self._prefix}-{tier}-{index}", route_table_id=table.id, subnet_id=subnet.id, opts=self._opts
            )
            for index, subnet in subnets.items()
        ]
        return table

    def _internet(self, public: list["aws.ec2.Subnet"], private_tables: list["aws.ec2.RouteTable"]) -> None:
        gateway = aws.ec2.InternetGateway(self._prefix, vpc_id=self._vpc.id, tags=self._tags(), opts=self._opts)
        table = self._route_table("public", dict(enumerate(public)), "public")
        way_out = aws.ec2.Route(
            f"{self._prefix}-public",
            route_table_id=table.id,
            destination_cidr_block=_ANYWHERE,
            gateway_id=gateway.id,
            opts=self._opts,
        )
        nats = []
        for index, subnet in enumerate(public if self._args.nat == "perZone" else public[:1]):
            name, tags, opts = f"{self._prefix}-nat-{index}", self._tags(f"nat-{index}"), after(self._opts, [gateway])
            address = aws.ec2.Eip(name, domain="vpc", tags=tags, opts=opts)
            nats.append(aws.ec2.NatGateway(name, allocation_id=address.id, subnet_id=subnet.id, tags=tags, opts=opts))
        routes = [
            aws.ec2.Route(
                f"{self._prefix}-private-{index}",
                route_table_id=private.id,
                destination_cidr_block=_ANYWHERE,
                nat_gateway_id=nats[index % len(nats)].id,
                opts=self._opts,
            )
            for index, private in enumerate(private_tables)
        ]
        self._egress += [gateway, way_out, *nats, *routes]

    def _service_name(self, service: str, kind: str) -> pulumi.Input[str]:
        usual = f"com.amazonaws.{self._account.region}.{service}"
        if self._account.dns_suffix == "amazonaws.com":
            return usual
        # Elsewhere some services carry the partition's own domain and some do not, so ask.
        local = ".".join([*reversed(self._account.dns_suffix.split(".")), self._account.region, service])
        return aws.ec2.get_vpc_endpoint_service_output(
            filters=[{"name": "service-name", "values": [usual, local]}],
            service_type=kind,
            opts=pulumi.InvokeOptions(parent=self),
        ).service_name

    def _s3_endpoint(self, tables: list["aws.ec2.RouteTable"]) -> None:
        endpoint = aws.ec2.VpcEndpoint(
            f"{self._prefix}-s3",
            vpc_id=self._vpc.id,
            vpc_endpoint_type="Gateway",
            service_name=self._service_name("s3", "Gateway"),
            tags=self._tags("s3"),
            opts=self._opts,
        )
        self._egress += [
            aws.ec2.VpcEndpointRouteTableAssociation(
                f"{self._prefix}-s3-{index}", vpc_endpoint_id=endpoint.id, route_table_id=table.id, opts=self._opts
            )
            for index, table in enumerate(tables)
        ]

    def _interface_endpoints(self, subnets: list["aws.ec2.Subnet"]) -> None:
        name, tags = f"{self._prefix}-endpoints", self._tags("endpoints")
        group = aws.ec2.SecurityGroup(
            name, vpc_id=self._vpc.id, description="VPC endpoints", tags=tags, opts=self._opts
        )
        self._egress.append(allow_https(name, group.id, self._args.cidr, "AWS APIs", self._args.tags, self._opts))
        self._egress += [
            aws.ec2.VpcEndpoint(
                f"{self._prefix}-{service}",
                vpc_id=self._vpc.id,
                vpc_endpoint_type="Interface",
                service_name=self._service_name(service, "Interface"),
                private_dns_enabled=True,
                subnet_ids=[subnet.id for subnet in subnets],
                security_group_ids=[group.id],
                tags=self._tags(service),
                opts=self._opts,
            )
            for service in sorted({*_ISOLATED_SERVICES, *self._args.extra_endpoints})
        ]

    def _flow_logs(self) -> None:
        name, account, cluster = f"{self._prefix}-flow-logs", self._account, self._args.cluster_name
        called = f"/aws/vpc/{cluster}/flow-logs"
        group = log_group(name, called, self._args.tags, self)
        trust = policies.trust_service(
            "vpc-flow-logs.amazonaws.com", {"StringEquals": {"aws:SourceAccount": account.id}}
        )
        find_group = policies.allow("FindGroup", ["logs:DescribeLogGroups"], account.arn("logs", "log-group:*"))
        role, permissions = role_with_policies(
            name,
            called=account.name_for(cluster, name),
            trust=json.dumps(trust),
            policy=json.dumps(policies.document(policies.write_logs(account, called), find_group)),
            tags=self._args.tags,
            parent=self,
        )
        aws.ec2.FlowLog(
            name,
            vpc_id=self._vpc.id,
            traffic_type="ALL",
            log_destination=group.arn,
            iam_role_arn=role.arn,
            tags=self._tags("flow-logs"),
            opts=after(self._opts, permissions),
        )
