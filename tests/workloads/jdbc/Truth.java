import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** What the workloads know of their own calls, and a digest of all that those gave them. */
final class Truth {
    /** Returns how many rows it fetched. */
    interface Call {
        long run() throws SQLException;
    }

    private static final Map<String, long[]> SUMS = new TreeMap<>();
    private static long digest;

    private Truth() {}

    /** The statement is as the profiler should show it. */
    static void measure(String job, String statement, Call call) {
        long rows = 0;
        SQLException failure = null;
        long start = System.nanoTime();
        try {
            rows = call.run();
        } catch (SQLException e) {
            failure = e;
        }
        add(job, statement, failure != null, rows, System.nanoTime() - start);
        if (failure != null) {
            saw(failure.getClass() + failure.getSQLState());
            StackTraceElement top = failure.getStackTrace()[0];
            saw(top.getClassName() + top.getMethodName() + top.getLineNumber());
            saw(Arrays.toString(failure.getStackTrace()).contains("ijen"));
        }
    }

    static synchronized void add(String job, String statement, boolean failed, long rows, long ns) {
        long[] sums = SUMS.computeIfAbsent(job + "\t" + statement, key -> new long[4]);
        sums[0]++;
        sums[1] += failed ? 1 : 0;
        sums[2] += rows;
        sums[3] += ns;
    }

    static synchronized void saw(Object value) {
        digest += String.valueOf(value).hashCode();
    }

    static synchronized void print() {
        SUMS.forEach((key, sums)
                         -> System.out.printf(
                             "%s\t%d\t%d\t%d\t%d%n", key, sums[0], sums[1], sums[2], sums[3]));
        System.out.println("done " + digest);
        SUMS.clear();
        digest = 0;
    }
}
