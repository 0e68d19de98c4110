import java.lang.reflect.Proxy;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Parts of {@link Store} on a driver that waits at some rows, as one does for its server. */
final class Paged {
    private static final long WAIT_NS = 2_000_000;
    private static final Statement STATEMENT = proxy(Statement.class);
    private static final ResultSet RESULT = proxy(ResultSet.class);
    private static int rows, pageRows, taken;
    private static long waitedNs;

    private Paged() {}

    private static void await() {
        long start = System.nanoTime();
        while (System.nanoTime() - start < WAIT_NS) Thread.yield();
        waitedNs += System.nanoTime() - start;
    }

    private static <T> T proxy(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
            Paged.class.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                if (type == ResultSet.class) {
                    if (++taken % pageRows == 0)
                        await();
                    return taken <= rows;
                }
                if (method.getName().equals("getGeneratedKeys"))
                    return STATEMENT.executeQuery("SELECT last_key()");
                if (method.getName().equals("getMoreResults"))
                    await();
                taken = 0;
                return method.getReturnType() == boolean.class ? false : RESULT;
            }));
    }

    /** The driver's time lies between these two. */
    private static void tell(String sql, int count, long start) {
        Truth.add("whole", sql, false, count, System.nanoTime() - start);
        Truth.add("waits", sql, false, count, waitedNs);
    }

    private static void read(String table, int count, int page) throws SQLException {
        rows = count;
        pageRows = page;
        waitedNs = 0;
        String sql = "SELECT a FROM " + table;
        long start = System.nanoTime();
        for (ResultSet result = STATEMENT.executeQuery(sql); result.next();) continue;
        tell(sql, count, start);
    }

    /** Each statement is quick for long, from the same stack, before it begins to wait. */
    static void rows() throws SQLException {
        for (int i = 0; i < 3000; i++) read("warming", 200, 1000);
        for (int i = 0; i < 140; i++) read("longer", i < 100 || i % 2 == 0 ? 90 : 110, 100);
        for (int i = 0; i < 200; i++) read("streamed", 200, i < 100 || i % 2 == 0 ? 1000 : 25);
    }

    static void results() throws SQLException {
        waitedNs = 0;
        long start = System.nanoTime();
        STATEMENT.execute("CALL several()");
        for (int i = 0; i < 20; i++) STATEMENT.getMoreResults();
        STATEMENT.getGeneratedKeys();
        tell("CALL several()", 0, start);
    }
}
