import polars
from adbc_driver_postgresql import dbapi
from samples import URL

with dbapi.connect(URL) as connection, connection.cursor() as cursor:
    [catalog] = connection.adbc_get_objects(catalog_filter="postgres", db_schema_filter="public").read_all().to_pylist()
    print(sorted(catalog["catalog_db_schemas"][0]["db_schema_tables"], key=lambda table: table["table_name"]))
    print(connection.adbc_get_table_schema("few"))
    cursor.execute("select * from every order by id")
    table = cursor.fetch_arrow_table()
    print(table.schema, table.to_pylist())
    cursor.execute("select id from every where id > 9")
    print(cursor.fetchall())

frame = polars.read_database_uri("select id, flag, big, wide, words, bytes, day, moment, instant, numbers from every "
                                 "order by id", URL, engine="adbc")
print(frame.schema, frame.rows())
