"""Superset, through its own API: adds the database and a dataset, then asks for a chart with a time filter.

The second argument is an empty folder for Superset's own state. Chromium draws a second chart, as chart.png there.
"""
import json
import os
import subprocess
import sys
import threading
import uuid
from pathlib import Path
from typing import Any

import psycopg2
from werkzeug.serving import make_server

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

app = create_app()
client = app.test_client()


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

with psycopg2.connect(URL) as connection:
    connection.cursor().execute("""
        drop table if exists visits;
        create table visits as select timestamp '2023-01-01' + i * interval '1 hour' as seen, 'shop ' || i % 3 as shop,
            i % 3 * 20 + i % 2000 * 0.05 as amount from generate_series(0, 20000) g(i)""")
visits = post("dataset/", database=database, schema="public", table_name="visits")["id"]
form = {"viz_type": "echarts_timeseries_line", "datasource": f"{visits}__table", "x_axis": "seen",
        "time_grain_sqla": "P1W", "groupby": ["shop"], "show_legend": True, "row_limit": 1000,
        "metrics": [{"expressionType": "SQL", "sqlExpression": "sum(amount)", "label": "total"}],
        "adhoc_filters": [{"expressionType": "SIMPLE", "clause": "WHERE", "subject": "seen",
                           "operator": "TEMPORAL_RANGE", "comparator": "2024-01-01 : 2024-07-01"}]}
saved = post("chart/", slice_name="Visits", viz_type=form["viz_type"], datasource_id=visits, datasource_type="table",
             params=json.dumps(form))["id"]

app.config["AUTH_ROLE_PUBLIC"] = "Admin"  # so the browser need not log in; the server is on loopback, and brief
server = make_server("127.0.0.1", 0, app, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
page = subprocess.run(
    ["chromium", "--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server",
     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={home / 'browser'}",
     "--window-size=1440,900", "--virtual-time-budget=20000", f"--screenshot={home / 'chart.png'}", "--dump-dom",
     f"http://127.0.0.1:{server.server_port}/explore/?slice_id={saved}"],
    capture_output=True, text=True, check=True, timeout=170).stdout
assert "<canvas" in page and "78 rows" in page, "the chart should show 26 weeks of 3 shops"
