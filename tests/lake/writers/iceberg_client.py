"""Usage: iceberg_client.py CATALOG_URL SCRIPT

Runs a few lines of Python with `catalog`, pyiceberg's client of a REST catalog, and with `pa` and `pq`.
"""
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.rest import RestCatalog

catalog = RestCatalog("test", uri=sys.argv[1], prefix="tables", **{
    "s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": os.environ["AWS_REGION"],
    "s3.access-key-id": os.environ["AWS_ACCESS_KEY_ID"], "s3.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"]})
exec(sys.argv[2], {"catalog": catalog, "pa": pa, "pq": pq})
