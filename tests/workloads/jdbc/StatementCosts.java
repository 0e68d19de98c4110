import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Prints the least nanoseconds that each kind of JDBC work took, 40 calls deep in a span. */
public final class StatementCosts {
    private static final int DEPTH = 40, PER_REQUEST = 10, ROWS = 1000;
    private static final String SQL =
        "SELECT id, name, price FROM items WHERE id = ? AND price > 0";
    private static long sink;

    private StatementCosts() {}

    interface Work {
        void run(int number) throws SQLException;
    }

    static final class Span {
        private Span() {}

        static void serve(Work work, int number) throws SQLException {
            descend(DEPTH, work, number);
        }
    }

    private static void descend(int depth, Work work, int number) throws SQLException {
        if (depth > 0)
            descend(depth - 1, work, number);
        for (int i = 0; depth == 0 && i < PER_REQUEST; i++) work.run(number + i);
    }

    private static void drain(ResultSet result) throws SQLException {
        while (result.next()) sink++;
        result.close();
    }

    private static void query(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(SQL)) {
            statement.setInt(1, 7);
            drain(statement.executeQuery());
        }
    }

    private static void time(String name, int units, Work work) throws SQLException {
        int requests = Math.max(300 / units, 1);
        long least = Long.MAX_VALUE;
        int number = 0;
        for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end;) {
            long start = System.nanoTime();
            for (int i = 0; i < requests; i++) Span.serve(work, number += PER_REQUEST);
            least = Math.min(least, System.nanoTime() - start);
        }
        System.out.println(name + " " + (double) least / requests / PER_REQUEST / units);
    }

    public static void main(String[] arguments) throws SQLException {
        Connection hollow = Hollow.connect(1);
        Connection tall = Hollow.connect(ROWS);
        PreparedStatement kept = hollow.prepareStatement(SQL);
        time("execute", 1, number -> kept.execute());
        time("query", 1, number -> query(hollow));
        time("literal", 1, number -> {
            try (Statement statement = hollow.createStatement()) {
                drain(statement.executeQuery(
                    "SELECT id, name, price FROM items WHERE price > 0 AND id = " + number));
            }
        });
        time("row", ROWS, number -> query(tall));
        Connection real = DriverManager.getConnection("jdbc:h2:mem:");
        real.createStatement().execute(
            "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR, price INT) AS SELECT X, 'a', X FROM SYSTEM_RANGE(1, 100)");
        time("warming", 1, number -> query(real));
        time("h2", 1, number -> query(real));
    }
}
