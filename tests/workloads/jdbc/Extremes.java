import java.io.PrintWriter;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.logging.Logger;
import javax.sql.DataSource;

/** Parts of {@link Store} that try the limits, on a driver that does nothing. */
final class Extremes {
    private static final Connection CONNECTION = Hollow.connect(1);
    private static final CountDownLatch RELEASED = new CountDownLatch(1);
    private static PreparedStatement early;
    private static FutureTask<Void> lingering;

    private Extremes() {}

    private static void run(String sql) throws SQLException {
        try (Statement statement = CONNECTION.createStatement()) {
            statement.execute(sql);
        }
    }

    private static String inLetters(int number) {
        char[] digits = Integer.toString(number).toCharArray();
        for (int i = 0; i < digits.length; i++) digits[i] += 'a' - '0';
        return new String(digits);
    }

    private static String repeated(String part, int times) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < times; i++) text.append(part);
        return text.toString();
    }

    static final class Jobs {
        private Jobs() {}

        static void huge() throws SQLException {
            run("SELECT a FROM t WHERE b IN (" + repeated("'hunter2', ", 399_999)
                + "1) ORDER BY c");
            run("UPDATE t SET a = '" + repeated("hunter2", 1 << 20) + "' WHERE b = 1");
            run("SELECT " + repeated("caf\u00e9, ", 1 << 19) + "z FROM wide");
        }

        static void odd() throws SQLException {
            run("SELECT \ud800x, \ud83d\ude00,\0<b> FROM t WHERE a = '\udc00hunter2");
            run(null);
            early.execute();
        }

        static void numbered(int from) throws SQLException {
            for (int i = from; i < from + 100; i++) run("SELECT a FROM t" + i);
        }

        static void linger(CountDownLatch halfway, CountDownLatch released) throws Exception {
            for (int i = 0; i < 3; i++) run("SELECT a FROM lingering");
            halfway.countDown();
            released.await();
            for (int i = 0; i < 4; i++) run("SELECT a FROM lingering");
        }

        static void late() throws SQLException {
            run("SELECT a FROM latecomer");
        }

        static void named(int from) throws SQLException {
            for (int i = from; i < from + 100; i++) run("SELECT a FROM " + inLetters(i));
        }
    }

    static void prepare() throws SQLException {
        early = CONNECTION.prepareStatement("SELECT a FROM early");
        // So that reflection has nothing left to set up when the stack is full.
        for (int i = 0; i < 200; i++) run("SELECT 1");
    }

    static void wrap() throws SQLException {
        PreparedStatement inner = CONNECTION.prepareStatement("SELECT a FROM wrapped");
        Object outer = Proxy.newProxyInstance(Extremes.class.getClassLoader(),
            new Class<?>[] {CallableStatement.class},
            (self, method, arguments) -> method.invoke(inner, arguments));
        ((PreparedStatement) outer).executeQuery().next();
        ((Statement) outer).close();
        early.execute();
    }

    static void quote() throws SQLException {
        DriverManager.getDriver("jdbc:sqlite::memory:");
        run("SELECT \"a\" FROM quoted");
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
             Statement statement = connection.createStatement()) {
            statement.execute("SELECT \"hunter2\" AS quoted");
        }
    }

    static void beginLingering() throws InterruptedException {
        CountDownLatch halfway = new CountDownLatch(1);
        lingering = new FutureTask<>(() -> {
            Jobs.linger(halfway, RELEASED);
            return null;
        });
        new Thread(lingering, "lingerer").start();
        halfway.await();
    }

    static void endLingering() throws Exception {
        Jobs.linger(RELEASED, RELEASED);
        lingering.get();
    }

    static void storm() throws SQLException {
        Jobs.huge();
        Jobs.odd();
        for (int i = 0; i < 500_000; i += 100) Jobs.numbered(i);
        Jobs.late();
        for (int i = 0; i < 500_000; i += 100) Jobs.named(i);
    }

    /** Ends only once a statement and a result that were never closed have been collected. */
    static void leak() throws SQLException {
        PreparedStatement statement = CONNECTION.prepareStatement("SELECT a FROM leaked");
        ResultSet result = statement.executeQuery();
        result.next();
        WeakReference<?>[] both = {new WeakReference<>(statement), new WeakReference<>(result)};
        statement = null;
        result = null;
        while (both[0].get() != null || both[1].get() != null) System.gc();
    }

    private static void descend() throws SQLException {
        try {
            descend();
        } catch (StackOverflowError e) {
            run("SELECT a FROM abyss");
        }
    }

    /** Hooks that run out of stack must leave the thread's next call counted. */
    static void overflow() throws SQLException {
        descend();
        run("SELECT a FROM surface");
    }

    public static class Base {
        public Connection getConnection() {
            return CONNECTION;
        }
    }

    public static final class Source extends Base implements DataSource {
        @Override public native Connection getConnection(String user, String password);

        @Override
        public PrintWriter getLogWriter() {
            return null;
        }

        @Override
        public void setLogWriter(PrintWriter writer) {}

        @Override
        public int getLoginTimeout() {
            return 0;
        }

        @Override
        public void setLoginTimeout(int seconds) {}

        @Override
        public Logger getParentLogger() {
            return null;
        }

        @Override
        public <T> T unwrap(Class<T> type) {
            return null;
        }

        @Override
        public boolean isWrapperFor(Class<?> type) {
            return false;
        }
    }

    static void inherit() {
        new Source().getConnection();
    }
}
