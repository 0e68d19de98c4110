package shop;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.h2.jdbcx.JdbcConnectionPool;

final class ItemDao {
    private static final String URL = "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1";

    private final JdbcConnectionPool pool = JdbcConnectionPool.create(URL, "", "");
    private final JdbcConnectionPool exportPool = JdbcConnectionPool.create(URL, "", "");

    ItemDao() throws SQLException {
        exportPool.setMaxConnections(1);
        try (Connection connection = pool.getConnection();
             Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE item(id INT PRIMARY KEY, name VARCHAR, price INT) AS "
                + "SELECT x, 'Item ' || x, MOD(x, 90) FROM SYSTEM_RANGE(0, 9999)");
        }
    }

    String name(int id) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return first(connection, "SELECT name FROM item WHERE id = ?", id);
        }
    }

    /** An order asks for its items one by one, and a report for thousands in one list. */
    long total(int firstId, int count, int perQuery) throws SQLException {
        String sql = "SELECT SUM(price) FROM item WHERE id "
            + (perQuery == 1 ? "= ?"
                             : "IN (?"
                        + ", ?".repeat(perQuery - 1) + ")");
        long total = 0;
        try (Connection connection = pool.getConnection()) {
            for (int done = 0; done < count; done += perQuery) {
                try (PreparedStatement query = connection.prepareStatement(sql)) {
                    for (int i = 0; i < perQuery; i++) {
                        query.setInt(i + 1, firstId + done + i);
                    }
                    ResultSet rows = query.executeQuery();
                    total += rows.next() ? rows.getLong(1) : 0;
                }
            }
        }
        return total;
    }

    /** No index serves this join. */
    String search(String word) throws SQLException {
        try (Connection connection = pool.getConnection();
             PreparedStatement query =
                 connection.prepareStatement("SELECT COUNT(*) FROM item a, item b "
                     + "WHERE a.id < 10 AND b.price > a.price AND LOWER(b.name) LIKE ?")) {
            query.setString(1, "%" + word + "%");
            ResultSet rows = query.executeQuery();
            return rows.next() ? rows.getString(1) : null;
        }
    }

    /** Keeps the only connection while it uploads. */
    String export(int id) throws InterruptedException, SQLException {
        try (Connection connection = exportPool.getConnection()) {
            Thread.sleep(15);
            return first(connection, "SELECT price FROM item WHERE id = ?", id);
        }
    }

    private static String first(Connection connection, String sql, int id) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(sql)) {
            query.setInt(1, id);
            ResultSet rows = query.executeQuery();
            return rows.next() ? rows.getString(1) : null;
        }
    }
}
