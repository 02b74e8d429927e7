"""Superset, through its own API: adds the database and a dataset, then asks for a chart with a time filter.

The second argument is an empty folder for Superset's own state.
"""
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from samples import URL

home = Path(sys.argv[2])
configuration = home / "superset_config.py"
os.environ.update(FLASK_APP="superset.app:create_app()", SUPERSET_HOME=str(home),
                  SUPERSET_CONFIG_PATH=str(configuration))
if not configuration.exists():
    configuration.write_text("SECRET_KEY = 'for a test only'\nWTF_CSRF_ENABLED = False\nTALISMAN_ENABLED = False\n")
    for command in ("db upgrade", "fab create-admin --username a --password a --firstname a --lastname a --email a@a",
                    "init"):
        subprocess.run([Path(sys.executable).with_name("superset"), *command.split()], check=True, capture_output=True)

from superset.app import create_app  # noqa: E402 (it reads the environment)

client = create_app().test_client()


def post(path: str, **body: object) -> Any:
    answer = client.post(f"/api/v1/{path}", json=body)
    assert answer.status_code < 300, answer.text
    return answer.json


token = post("security/login", username="a", password="a", provider="db")["access_token"]
client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
database = post("database/", database_name=str(uuid.uuid4()), sqlalchemy_uri=URL)["id"]
print(client.get(f"/api/v1/database/{database}/tables/?q=(schema_name:public)").json)
dataset = post("dataset/", database=database, schema="public", table_name="every")
print([(column["column_name"], column["type"]) for column in dataset["data"]["columns"]])
for column in ("day", "moment", "instant"):
    axis = {"columnType": "BASE_AXIS", "expressionType": "SQL", "sqlExpression": column, "label": column,
            "timeGrain": "P1M"}
    query = {"columns": [axis], "row_limit": 100,
             "metrics": ["count", {"expressionType": "SQL", "sqlExpression": "sum(money)", "label": "total"}],
             "filters": [{"col": column, "op": "TEMPORAL_RANGE", "val": "1960-01-01 : 2025-01-01T12:30:00"}]}
    [chart] = post("chart/data", datasource={"id": dataset["id"], "type": "table"}, queries=[query])["result"]
    print(json.dumps([chart["query"], chart["data"]]))
