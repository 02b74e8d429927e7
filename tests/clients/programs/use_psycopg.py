import psycopg
import psycopg2.extras
from psycopg.types import TypeInfo
from samples import TABLES, URL, VALUES

with psycopg.connect(URL) as connection:
    print(connection.execute(TABLES).fetchall())
    print(TypeInfo.fetch(connection, "numeric"))
    for binary in (False, True):
        cursor = connection.execute("select * from every order by id", binary=binary)
        print(cursor.fetchall(), [column[:] for column in cursor.description or []])
    for name, value in VALUES.items():
        cast = "::int4[]" if name == "numbers" else ""
        for placeholder in ("%t", "%b"):
            sql = f"select id from every where {name} = {placeholder}{cast}"
            print(name, connection.execute(sql, [value]).fetchall())
    with connection.cursor().copy("copy (select id, money from every order by id) to stdout (format binary)") as copy:
        copy.set_types(["int4", "numeric"])
        print(list(copy.rows()))

psycopg2.extras.register_uuid()
with psycopg2.connect(URL) as link, link.cursor() as older:
    older.execute(TABLES)
    print(older.fetchall())
    older.execute("select * from every order by id")
    print([[bytes(value) if isinstance(value, memoryview) else value for value in row] for row in older])
    print([column[:] for column in older.description])
    for name, value in VALUES.items():
        older.execute(f"select id from every where {name} = %s", [value])
        print(name, older.fetchall())
    older.execute("select %s, %s", [b"AB\\", b""])
    print([bytes(value) for value in older.fetchone()])
