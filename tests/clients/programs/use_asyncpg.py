import asyncio

import asyncpg
from samples import TABLES, URL, VALUES


async def main() -> None:
    async with asyncpg.create_pool(URL, min_size=2, max_size=2) as pool:
        print(await pool.fetch(TABLES))
        print(await pool.fetch("select * from every order by id"))
        found = await asyncio.gather(*(pool.fetch(f"select id from every where {name} = $1", value)
                                       for name, value in VALUES.items()))
        print(dict(zip(VALUES, found)))
        async with pool.acquire() as connection, connection.transaction():
            statement = await connection.prepare("select id + $1 as n, words from every where id = any($2) limit $3")
            print(statement.get_parameters(), statement.get_attributes(), await statement.fetch(5, [1], 9))
            print([row async for row in connection.cursor("select id from every order by id", prefetch=1)])
            print(await connection.fetchrow("select $1::numeric(6,2)[] as a, $2::date[] as b", VALUES["prices"], []))


asyncio.run(main())
