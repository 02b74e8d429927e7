"""Requests to a cluster's HTTP port."""
import base64
import http.client
import ssl
from typing import Mapping, NamedTuple

from .cluster import Cluster


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


def basic(credentials: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(credentials.encode()).decode()}


def fetch(cluster: Cluster, path: str, method: str = "GET", headers: Mapping[str, str] = {},
          tls: ssl.SSLContext | None = None) -> Response:
    connection = (http.client.HTTPSConnection("127.0.0.1", cluster.http_port, timeout=60, context=tls) if tls
                  else http.client.HTTPConnection("127.0.0.1", cluster.http_port, timeout=60))
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return Response(response.status, response.headers, text)
