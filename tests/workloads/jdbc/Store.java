import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URL;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.sql.DataSource;

/**
 * Uses a database in every way that JDBC has. It reads commands: "open POOL URL", and the names of
 * parts. After each it prints its {@link Truth}. Each method of Jobs is meant to be a span.
 */
public final class Store {
    static final String SECRET = "hunter2";
    static final int ITEMS = 60;
    private static final String BY_ID = "SELECT price FROM items WHERE id = ?";
    private static final String EARLY = "SELECT name FROM items WHERE price < ? AND id > 0";

    static String url;
    static DataSource pool;
    private static Connection own;
    private static PreparedStatement early;
    private static ExecutorService helpers = Executors.newFixedThreadPool(3);

    private Store() {}

    interface Work {
        void run(Connection connection) throws SQLException;
    }

    static void withConnection(String job, Work work) throws SQLException {
        long start = System.nanoTime();
        try (Connection connection = pool.getConnection()) {
            Truth.add(job, "connection", false, 0, System.nanoTime() - start);
            work.run(connection);
        }
    }

    static long drain(ResultSet result) throws SQLException {
        long rows = 0;
        for (; result.next(); rows++) Truth.saw(result.getString(1));
        return rows;
    }

    /** The one stack of both an N+1 and a long list. */
    static long select(Connection connection, String sql, List<Integer> ids) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < ids.size(); i++) statement.setInt(i + 1, ids.get(i));
            return drain(statement.executeQuery());
        }
    }

    static void load(String job, int atOnce) throws SQLException {
        withConnection(job, connection -> {
            for (int id = 1; id <= ITEMS; id += atOnce) {
                List<Integer> ids = new ArrayList<>();
                while (ids.size() < atOnce) ids.add(id + ids.size());
                String marks = String.join(", ", Collections.nCopies(atOnce, "?"));
                String sql = "SELECT price FROM items WHERE id IN (" + marks + ")";
                Truth.measure(job, "SELECT price FROM items WHERE id IN (...)",
                    () -> select(connection, sql, ids));
            }
        });
    }

    static long update(Statement statement, String sql) throws SQLException {
        Truth.saw(statement.executeUpdate(sql));
        return 0;
    }

    static long runBatch(Statement statement) throws SQLException {
        for (int count : statement.executeBatch()) Truth.saw(count);
        return 0;
    }

    static void end(String job, Connection connection, boolean commits) {
        Truth.measure(job, commits ? "COMMIT" : "ROLLBACK", () -> {
            if (commits)
                connection.commit();
            else
                connection.rollback();
            return 0;
        });
    }

    static Void lookUpForAnother() throws SQLException {
        withConnection("handOver",
            connection
            -> Truth.measure(
                "handOver", BY_ID, () -> select(connection, BY_ID, Collections.singletonList(3))));
        return null;
    }

    static final class Jobs {
        private Jobs() {}

        static void oneByOne() throws SQLException {
            load("oneByOne", 1);
        }

        static void allAtOnce() throws SQLException {
            load("allAtOnce", ITEMS);
        }

        static void plain(int n) throws SQLException {
            withConnection("plain", connection -> {
                try (Statement statement = connection.createStatement()) {
                    Truth.measure("plain", "SELECT name FROM items WHERE id <= ? AND name <> ?",
                        ()
                            -> drain(statement.executeQuery("SELECT name FROM items /* " + SECRET
                                + " */\n WHERE id <= " + n + " AND name <> '" + SECRET + "''s'")));
                    Truth.measure("plain", "SELECT id FROM items WHERE id > ?", () -> {
                        Truth.saw(statement.execute("SELECT id FROM items WHERE id > " + n));
                        return drain(statement.getResultSet());
                    });
                    Truth.measure("plain", "UPDATE items SET price = price WHERE id = ?",
                        () -> update(statement, "UPDATE items SET price = price WHERE id = " + n));
                }
            });
        }

        /** Results that are read in turn, in part, and closed in every way. */
        static void nested() throws SQLException {
            withConnection(
                "nested", connection -> Truth.measure("nested", "SELECT id FROM items", () -> {
                    long rows = 0;
                    try (Statement outer = connection.createStatement();
                         PreparedStatement inner = connection.prepareStatement(BY_ID)) {
                        ResultSet ids = outer.executeQuery("SELECT id FROM items");
                        for (; rows < ITEMS / 2 && ids.next(); rows++) {
                            inner.setInt(1, ids.getInt(1));
                            Truth.measure("nested", BY_ID, () -> {
                                ResultSet price = inner.executeQuery();
                                boolean found = price.next();
                                if (ids.getInt(1) % 2 == 1)
                                    price.close();
                                return found ? 1 : 0;
                            });
                        }
                    }
                    return rows;
                }));
        }

        static void write() throws SQLException {
            withConnection("write", connection -> {
                connection.setAutoCommit(false);
                try (PreparedStatement insert =
                         connection.prepareStatement("INSERT INTO log VALUES (?, ?)");
                     Statement statement = connection.createStatement()) {
                    for (int i = 0; i < 7; i++) {
                        insert.setInt(1, i);
                        insert.setString(2, SECRET);
                        insert.addBatch();
                    }
                    Truth.measure("write", "INSERT INTO log VALUES (...)", () -> runBatch(insert));
                    end("write", connection, true);
                    statement.addBatch("DELETE FROM items");
                    statement.clearBatch();
                    for (int i = 0; i < 3; i++)
                        statement.addBatch("DELETE FROM log WHERE id = " + i);
                    Truth.measure(
                        "write", "DELETE FROM log WHERE id = ?", () -> runBatch(statement));
                    end("write", connection, false);
                    statement.addBatch("DELETE FROM log WHERE id = 1");
                    statement.addBatch("DELETE FROM log");
                    Truth.measure("write", "(mixed batch)", () -> runBatch(statement));
                    end("write", connection, true);
                }
                connection.setAutoCommit(true);
            });
        }

        /** The messages of these exceptions have the literals. */
        static void fail() throws SQLException {
            withConnection("fail", connection -> {
                try (Statement statement = connection.createStatement()) {
                    Truth.measure("fail", "INSERT INTO items VALUES (...)",
                        ()
                            -> update(statement,
                                "INSERT INTO items VALUES (1, '" + SECRET + "', 918273645)"));
                }
                Truth.measure("fail", "SELECT ? FROM nowhere",
                    ()
                        -> select(connection, "SELECT '" + SECRET + "' FROM nowhere",
                            Collections.emptyList()));
            });
        }

        static void preparedEarly() throws SQLException {
            early.setInt(1, 50);
            Truth.measure("preparedEarly", EARLY.replace("0", "?"), () -> {
                try (ResultSet result = early.executeQuery()) {
                    return drain(result);
                }
            });
        }

        static void handOver() throws Exception {
            helpers.submit(Store::lookUpForAnother).get();
        }

        static void slow() throws SQLException {
            withConnection("slow", connection -> Truth.measure("slow", "{? = call nap(?)}", () -> {
                try (CallableStatement call = connection.prepareCall("{? = call nap(40)}")) {
                    call.registerOutParameter(1, java.sql.Types.INTEGER);
                    call.execute();
                    Truth.saw(call.getInt(1));
                }
                return 0;
            }));
        }

        /** PostgreSQL does its work while the rows are fetched. */
        static void stream() throws SQLException {
            withConnection("stream", connection -> {
                connection.setAutoCommit(false);
                Truth.measure("stream", "SELECT nap(?) FROM items", () -> {
                    try (Statement statement = connection.createStatement()) {
                        statement.setFetchSize(5);
                        return drain(statement.executeQuery("SELECT nap(8) FROM items"));
                    }
                });
                end("stream", connection, true);
                connection.setAutoCommit(true);
            });
        }

        static void starve(CountDownLatch asking) throws SQLException {
            asking.countDown();
            withConnection("starve", connection -> {});
        }

        static void unpooled() throws SQLException {
            long start = System.nanoTime();
            DriverManager.getConnection(url).close();
            Truth.add("unpooled", "connection", false, 0, System.nanoTime() - start);
        }

        static void quick(Connection connection, int id) {
            for (int i = 0; i < 3; i++)
                Truth.measure(
                    "quick", BY_ID, () -> select(connection, BY_ID, Collections.singletonList(id)));
        }

        static void quicker(Connection connection, int id) {
            Truth.measure(
                "quicker", BY_ID, () -> select(connection, BY_ID, Collections.singletonList(id)));
        }
    }

    /** For a pool and a driver that are usable by several threads. */
    static void waits() throws Exception {
        for (int i = 0; i < 10; i++) Jobs.slow();
        Jobs.stream();
        Jobs.unpooled();
        Future<?> starved;
        try (Connection first = pool.getConnection(); Connection second = pool.getConnection()) {
            Truth.saw(first == second);
            CountDownLatch asking = new CountDownLatch(1);
            starved = helpers.submit(() -> {
                Jobs.starve(asking);
                return null;
            });
            asking.await();
            Thread.sleep(400);
        }
        starved.get();
    }

    /** Loads the classes that would else take time outside the driver's calls. */
    static void warm() throws SQLException {
        Jobs.slow();
    }

    /** Unlike a span's, the endpoint of these requests is settled only as they end. */
    static void web() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            try {
                load("GET /items/{id}", ITEMS / 4);
            } catch (SQLException e) {
                throw new IOException(e);
            }
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        for (int id = 0; id < 5; id++)
            new URL("http", "127.0.0.1", server.getAddress().getPort(), "/items/" + id)
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()
                .close();
        server.stop(0);
    }

    static void mixed() throws Exception {
        for (int i = 1; i <= 5; i++) {
            Jobs.oneByOne();
            Jobs.allAtOnce();
            Jobs.plain(i);
            Jobs.nested();
            Jobs.write();
            Jobs.fail();
            Jobs.preparedEarly();
            Jobs.handOver();
        }
        withConnection("",
            connection
            -> Truth.measure(
                "", BY_ID, () -> select(connection, BY_ID, Collections.singletonList(1))));
    }

    /** Far more requests than a file keeps. */
    static void flood() throws Exception {
        List<Future<?>> all = new ArrayList<>();
        for (int thread = 0; thread < 3; thread++) {
            all.add(helpers.submit(() -> {
                try (Connection connection = DriverManager.getConnection(url)) {
                    for (int i = 0; i < 15_000; i++) {
                        Jobs.quick(connection, i % ITEMS);
                        Jobs.quicker(connection, i % ITEMS);
                    }
                }
                return null;
            }));
        }
        for (Future<?> one : all) one.get();
    }

    static void virtual() throws Exception {
        helpers.shutdown();
        helpers = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                      .invoke(null);
        for (Future<?> one : helpers.invokeAll(Collections.nCopies(4, () -> {
                 Jobs.slow();
                 Jobs.nested();
                 Jobs.plain(9);
                 return null;
             })))
            one.get();
    }

    public static int nap(int millis) throws InterruptedException {
        Thread.sleep(millis);
        return millis;
    }

    private static void set(Object bean, Object value, String... setters) throws Exception {
        for (Method method : bean.getClass().getMethods()) {
            if (java.util.Arrays.asList(setters).contains(method.getName()))
                method.invoke(bean, value);
        }
    }

    static void open(String poolClass, String address) throws Exception {
        url = address;
        own = DriverManager.getConnection(url);
        try (Statement statement = own.createStatement()) {
            statement.execute(
                "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(40), price INT)");
            statement.execute("CREATE TABLE log (id INT, note VARCHAR(40))");
            for (int id = 1; id <= ITEMS; id++)
                statement.execute(
                    "INSERT INTO items VALUES (" + id + ", 'item" + id + "', " + id * 7 + ")");
            if (url.startsWith("jdbc:h2"))
                statement.execute("CREATE ALIAS nap FOR 'Store.nap'");
            if (url.startsWith("jdbc:postgresql"))
                statement.execute(
                    "CREATE FUNCTION nap(int) RETURNS int LANGUAGE sql AS 'SELECT $1 FROM pg_sleep($1 / 1000.0)'");
        }
        pool = (DataSource) Class.forName(poolClass).getConstructor().newInstance();
        set(pool, url, "setJdbcUrl", "setUrl");
        set(pool, DriverManager.getDriver(url).getClass().getName(), "setDriverClassName");
        set(pool, 3, "setMaximumPoolSize", "setMaxTotal", "setMaxActive", "setMaxIdle",
            "setMinIdle", "setInitialSize");
        set(pool, true, "setPoolPreparedStatements", "setTestOnBorrow");
        set(pool, "SELECT COUNT(*) FROM log", "setValidationQuery");
        early = pool.getConnection().prepareStatement(EARLY);
    }

    public static void main(String[] arguments) throws Exception {
        Thread.currentThread().setUncaughtExceptionHandler((thread, thrown) -> {
            thrown.printStackTrace();
            System.exit(1);
        });
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = in.readLine()) != null && !line.equals("quit"); Truth.print()) {
            String[] words = line.split(" ");
            if (words[0].equals("open"))
                open(words[1], words[2]);
            else if (words.length == 2)
                Class.forName(words[0]).getDeclaredMethod(words[1]).invoke(null);
            else
                Store.class.getDeclaredMethod(words[0]).invoke(null);
        }
        System.exit(0);
    }
}
