# Prints what dbplyr makes of the server on a port.
suppressMessages({ library(dplyr); library(RPostgreSQL) })
link <- dbConnect(PostgreSQL(), host = "127.0.0.1", port = commandArgs(TRUE)[1], user = "postgres", dbname = "postgres")
print(sort(dbListTables(link)))
print(dbListFields(link, "every"))
every <- tbl(link, "every") %>% select(id, flag, money, wide, words, day)
show <- function(query) print(as.data.frame(collect(query)), digits = 15)
show(every %>% arrange(id))
show(every %>% filter(grepl("s .", words)) %>% group_by(flag) %>% summarise(n = n(), r = round(max(wide) / 7, 6)))
kept <- compute(every %>% select(id, day), name = "kept", analyze = FALSE)  # Skein has no ANALYZE
show(kept %>% inner_join(every, by = "id") %>% select(id, words) %>% arrange(id))
