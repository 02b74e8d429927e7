// Prints what PgJDBC makes of the server on a port, in whatever zone the JVM is given.
import java.sql.*;
import java.util.*;

public class UseJdbc {
    static void show(ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            List<String> values = new ArrayList<>();
            for (String column : columns) {
                values.add(rows.getString(column));
            }
            System.out.println(values);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String url = "jdbc:postgresql://127.0.0.1:" + arguments[0] + "/postgres?user=postgres";
        try (Connection connection = DriverManager.getConnection(url)) {
            DatabaseMetaData about = connection.getMetaData();
            show(about.getSchemas(), "table_schem");
            show(about.getTables(null, "public", "%", null), "table_name", "table_type", "remarks");
            show(about.getColumns(null, "public", "every", "%"), "column_name", "type_name", "column_size", "nullable");
            show(about.getPrimaryKeys(null, "public", "every"), "column_name");
            show(about.getImportedKeys(null, "public", "every"), "fk_name");
            show(about.getIndexInfo(null, "public", "every", false, true), "index_name");
            show(about.getFunctions(null, "public", "%"), "function_name");
            show(about.getUDTs(null, "public", "%", new int[] {Types.DISTINCT}), "type_name"); // a table has no row type
            PreparedStatement statement = connection.prepareStatement(
                    "select instant, instant::date as local, span from every where moment < ? and instant > ? and id < ?");
            ParameterMetaData parameters = statement.getParameterMetaData();
            for (int index = 1; index <= parameters.getParameterCount(); index++) {
                System.out.println(parameters.getParameterTypeName(index));
            }
            for (int run = 0; run < 7; run++) {
                statement.setDate(1, java.sql.Date.valueOf("1969-07-21"));
                statement.setTimestamp(2, Timestamp.valueOf("2024-02-29 17:59:59"));
                statement.setInt(3, 2);
                show(statement.executeQuery(), "instant", "local", "span");
            }
        }
    }
}
