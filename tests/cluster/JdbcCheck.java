// Run by test_client_drivers.py, against its table `every` and its view "Few".
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import org.postgresql.util.PGInterval;

public class JdbcCheck {
    static final Map<String, Object> VALUES = new LinkedHashMap<>();

    static {
        VALUES.put("flag", true);
        VALUES.put("small", (short) -32768);
        VALUES.put("whole", 2147483647);
        VALUES.put("big", -9007199254740993L);
        VALUES.put("money", new BigDecimal("-12345.0670"));
        VALUES.put("single", 1.5f);
        VALUES.put("wide", 0.1 + 0.2);
        VALUES.put("words", "it's \\ \"\u00fcn\u00ef\"");
        VALUES.put("bytes", new byte[] {0, -1, '\''});
        VALUES.put("day", LocalDate.of(1999, 12, 31));
        VALUES.put("clock", LocalTime.parse("23:59:58.25"));
        VALUES.put("moment", LocalDateTime.parse("1969-07-20T20:17:40.000001"));
        VALUES.put("instant", OffsetDateTime.parse("2024-02-29T10:00Z"));
        VALUES.put("span", new PGInterval(0, 0, 3, 4, 5, 6.5));
        VALUES.put("key", UUID.fromString("f47ac10b-58cc-4372-a567-0e02b2c3d479"));
    }

    static void expect(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError("expected " + expected + ", got " + actual);
        }
    }

    static List<String> column(ResultSet rows, String name) throws SQLException {
        List<String> values = new ArrayList<>();
        while (rows.next()) {
            values.add(rows.getString(name));
        }
        return values;
    }

    // After five runs the driver names the statement and asks for binary results.
    static void everyType(Connection connection) throws SQLException {
        String condition = String.join(" = ? and ", VALUES.keySet()) + " = ? and id = any(?)";
        PreparedStatement statement = connection.prepareStatement("select * from every where " + condition);
        for (int run = 0; run < 8; run++) {
            int index = 1;
            for (Object value : VALUES.values()) {
                statement.setObject(index++, value);
            }
            statement.setArray(index, connection.createArrayOf("int4", new Integer[] {1, 2}));
            ResultSet rows = statement.executeQuery();
            expect(true, rows.next());
            for (var entry : VALUES.entrySet()) {
                Object value = entry.getValue();
                String name = entry.getKey();
                expect(value, value instanceof byte[] ? rows.getBytes(name) : rows.getObject(name, value.getClass()));
            }
            expect(new Integer[] {1, null, 3}, rows.getArray("numbers").getArray());
            expect(new String[] {"a,b", "NULL", "", "q\"\\", null}, rows.getArray("labels").getArray());
        }
        expect(true, statement.unwrap(org.postgresql.PGStatement.class).isUseServerPrepare());
    }

    // These setters send no type, and text with the offset of the JVM's zone.
    static void olderDateSetters(Connection connection) throws SQLException {
        PreparedStatement statement =
                connection.prepareStatement("select id from every where day = ? and moment = ? and instant = ?");
        for (int run = 0; run < 7; run++) {
            statement.setDate(1, java.sql.Date.valueOf("1999-12-31"));
            statement.setTimestamp(2, Timestamp.valueOf("1969-07-20 20:17:40.000001"));
            statement.setTimestamp(3, Timestamp.from(Instant.parse("2024-02-29T10:00:00Z")));
            expect(List.of("1"), column(statement.executeQuery(), "id"));
        }
    }

    static void transactions(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        Statement statement = connection.createStatement();
        statement.setFetchSize(7);
        expect(100, column(statement.executeQuery("select id from every"), "id").size());
        Savepoint savepoint = connection.setSavepoint();
        try {
            statement.executeQuery("select nope from every");
            throw new AssertionError("an unknown column was accepted");
        } catch (SQLException error) {
            expect("42703", error.getSQLState());
        }
        connection.rollback(savepoint);
        statement.setMaxRows(2);
        expect(List.of("1", "2"), column(statement.executeQuery("select id from every order by id"), "id"));
        connection.commit();
        connection.setAutoCommit(true);
    }

    static void batches(Connection connection) throws SQLException {
        connection.createStatement().execute("create table batch as select id, words from every limit 0");
        PreparedStatement insert = connection.prepareStatement("insert into batch values (?, ?)");
        for (int id = 0; id < 3; id++) {
            insert.setInt(1, id);
            insert.setString(2, id == 1 ? null : "w" + id);
            insert.addBatch();
        }
        expect(new int[] {1, 1, 1}, insert.executeBatch());
        ResultSet rows = connection.createStatement().executeQuery("select words from batch order by id");
        expect(Arrays.asList("w0", null, "w2"), column(rows, "words"));
        connection.createStatement().execute("drop table batch");
    }

    static void metadata(Connection connection) throws SQLException {
        DatabaseMetaData data = connection.getMetaData();
        expect(List.of("TABLE", "VIEW"), column(data.getTables(null, "public", "%", null), "TABLE_TYPE"));
        expect(List.of("every"), column(data.getTables(null, null, "%", new String[] {"TABLE"}), "TABLE_NAME"));
        expect(List.of("int4", "numeric"), column(data.getColumns(null, "public", "Few", "%"), "TYPE_NAME"));
        expect(List.of("4"), column(data.getColumns(null, null, "every", "money"), "DECIMAL_DIGITS"));
        expect(List.of("" + Types.ARRAY), column(data.getColumns(null, null, "every", "labels"), "DATA_TYPE"));
        expect(true, column(data.getSchemas(), "TABLE_SCHEM").contains("public"));
        expect(List.of("skein"), column(data.getCatalogs(), "TABLE_CAT"));
        expect(false, data.getPrimaryKeys(null, "public", "every").next());
        expect(false, data.getImportedKeys(null, "public", "every").next());
        expect(false, data.getIndexInfo(null, "public", "every", false, false).next());
        expect(true, column(data.getTypeInfo(), "TYPE_NAME").contains("uuid"));
        expect("public", connection.getSchema());
        expect(Connection.TRANSACTION_READ_COMMITTED, connection.getTransactionIsolation());

        PreparedStatement statement = connection.prepareStatement("select money, span from every where day = ?");
        expect("date", statement.getParameterMetaData().getParameterTypeName(1));
        expect(12, statement.getMetaData().getPrecision(1));
        expect("interval", statement.getMetaData().getColumnTypeName(2));
    }

    public static void main(String[] arguments) throws SQLException {
        String url = "jdbc:postgresql://127.0.0.1:" + arguments[0] + "/skein?user=test";
        try (Connection connection = DriverManager.getConnection(url)) {
            expect(true, connection.isValid(60));
            everyType(connection);
            olderDateSetters(connection);
            transactions(connection);
            batches(connection);
            metadata(connection);
        }
    }
}
