import pandas
import sqlalchemy
from samples import URL, VALUES

for driver in ("psycopg2", "psycopg"):
    engine = sqlalchemy.create_engine(URL.replace("postgresql", f"postgresql+{driver}"))
    inspector = sqlalchemy.inspect(engine)
    print(sorted(inspector.get_table_names()), inspector.get_view_names(), inspector.get_schema_names())
    print(inspector.has_table("every"), inspector.has_table("absent"), inspector.get_table_comment("every"))
    print(inspector.get_columns("few"), inspector.get_pk_constraint("every"), inspector.get_indexes("every"))
    metadata = sqlalchemy.MetaData()
    metadata.reflect(engine, views=True)
    every = metadata.tables["every"]
    print([(column.name, column.type, column.nullable) for column in every.columns])
    with engine.begin() as connection:
        print(connection.execute(every.select().order_by(every.c.id)).all())
        for name, value in VALUES.items():
            print(name, connection.scalars(sqlalchemy.select(every.c.id).where(every.c[name] == value)).all())

    frame = pandas.read_sql_table("every", engine).sort_values("id")
    print(frame.dtypes.to_dict(), frame.to_dict("list"))
    made = pandas.DataFrame({"n": [1, 2], "x": [0.1 + 0.2, None], "s": ["a", None], "t": frame["moment"].to_list()})
    for _ in range(2):
        made.to_sql("made", engine, if_exists="replace", index=False)
    print(pandas.read_sql("select * from made where n >= %(n)s order by n", engine, params={"n": 1}).to_dict("list"))
    sqlalchemy.Table("made", sqlalchemy.MetaData()).drop(engine)
    engine.dispose()
