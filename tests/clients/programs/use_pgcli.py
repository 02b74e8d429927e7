"""pgcli's own session and commands, without its terminal: what it loads for completion, then a user's first steps."""
from pgcli.pgexecute import PGExecute
from pgspecial.main import PGSpecial
from samples import PORT

session = PGExecute("postgres", "postgres", "", "127.0.0.1", PORT)
for listing in (session.tables, session.views, session.table_columns, session.view_columns):
    print([row for row in listing() if row[0] == "public"])
print(list(session.foreignkeys()), list(session.datatypes()), session.search_path(), "postgres" in session.databases())
print([each.func_name for each in session.functions() if each.schema_name == "public"])
for command in (r"\dt", r"\dv", r"\dn", r"\d every", r"\d few", r"\df", "select * from every order by id"):
    for _, rows, headers, status, _, succeeded, _ in session.run(command, PGSpecial()):
        print(command, succeeded, headers, list(rows or []), status)
