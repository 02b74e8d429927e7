// Prints what node-postgres, which sends every parameter as text with no type, makes of the server on a port.
const { Pool } = require('pg');

async function main() {
  const pool = new Pool({ host: '127.0.0.1', port: process.argv[2], user: 'postgres', database: 'postgres' });
  const show = async (sql, values) => {
    const result = await pool.query(sql, values);
    console.log(sql, JSON.stringify([result.fields.map((field) => [field.name, field.dataTypeID]), result.rows]));
    return result.rows;
  };
  await show('select table_name from information_schema.tables where table_schema = $1 order by 1', ['public']);
  await show('select attname, atttypid from pg_attribute where attrelid = $1::regclass and attnum > 0 order by attnum',
    ['every']);
  const [first] = await show('select * from every order by id');
  for (const [name, value] of Object.entries(first)) {
    await show(`select id from every where ${name} = $1`, [value]);
  }
  await show('select id from every where id = any($1) order by id', [[1, 2, 7]]);
  await show('select id, id + $2 as next from every where id > $1 - 7 order by id limit $3', [8, 1, 5]);
  await show('select id from every where money * $1 < $2 and moment < $3', [1.5, -3, new Date(0)]);
  await pool.end();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
