import pyodbc
from samples import PORT, VALUES

with pyodbc.connect(f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={PORT};Database=postgres;UID=postgres") as link:
    cursor = link.cursor()
    print([tuple(row)[:4] for row in cursor.tables(schema="public")])
    print([tuple(row)[:11] for row in cursor.columns(table="every")])
    print([call("every").fetchall() for call in (cursor.primaryKeys, cursor.foreignKeys, cursor.statistics)])
    print(cursor.foreignKeys(foreignTable="every").fetchall())
    print(cursor.execute("select * from every order by id").fetchall(), [each[:2] for each in cursor.description])
    for name in ("small", "whole", "big", "money", "wide", "words", "bytes", "day", "moment"):
        print(name, cursor.execute(f"select id from every where {name} = ?", VALUES[name]).fetchall())
