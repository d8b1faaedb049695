"""moto, made to answer in pages. It returns most lists whole, whatever the client asks."""

from contextlib import contextmanager
from unittest import mock

from botocore.client import BaseClient
from moto import mock_aws

_LISTS = {
    "DescribeInstances": "Reservations",
    "DescribeInstanceTypes": "InstanceTypes",
    "DescribeLaunchTemplates": "LaunchTemplates",
    "DescribeNetworkInterfaces": "NetworkInterfaces",
    "DescribeSecurityGroups": "SecurityGroups",
    "DescribeVolumes": "Volumes",
    "DescribeLoadBalancers": None,
}


@contextmanager
def paged_moto(size):
    """Gives the names of the calls that went on to a later page."""
    call, continued, replies = BaseClient._make_api_call, set(), {}

    def paged(client, operation, arguments):
        if operation not in _LISTS:
            return call(client, operation, arguments)
        asked, answered = ("NextToken", "NextToken") if _LISTS[operation] else ("Marker", "NextMarker")
        start = int(arguments.pop(asked, 0))
        if start:
            continued.add(operation)
        else:
            replies[operation] = call(client, operation, arguments)
        reply = replies[operation]
        key = _LISTS[operation] or next(key for key in reply if key.startswith("LoadBalancer"))
        more = {answered: str(start + size)} if start + size < len(reply[key]) else {}
        return {key: reply[key][start : start + size], **more}

    with mock_aws(), mock.patch.object(BaseClient, "_make_api_call", paged):
        yield continued
