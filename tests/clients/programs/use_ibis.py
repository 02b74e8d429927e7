import ibis
from samples import URL

connection = ibis.connect(URL.replace("postgresql", "postgres"))
print(sorted(connection.list_tables()), "public" in connection.list_databases())
every = connection.table("every")
print(every.schema())
print(every.count().execute(), every.order_by("id").select("id", "words", "day").head().execute().to_dict("list"))
summary = every.filter(every.words.re_search("s .")).group_by("flag").aggregate(mean=every.wide.mean().round(6))
print(summary.execute().to_dict("list"))
print(every.filter(every.id == 1).select(month=every.moment.strftime("%Y-%m")).execute().to_dict("list"))
kept = connection.create_table("kept", every.select("id", "day"), temp=True)
print(kept.order_by("id").execute().to_dict("list"))
