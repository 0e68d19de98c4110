package ijen.hooks;

import ijen.standin.Inline;

/**
 * The hooks in JDBC's drivers, pools and wrappers. Their rows are in
 * src/agent/sources/sql/drivers.c.
 *
 * <p>Of the calls that nest on a thread only the outermost counts. Its token is the thread's
 * JdbcCaller, and that of those within it is null. Running out of stack or memory in a hook loses
 * that call and no more.
 */
public final class Jdbc {
    static {
        JdbcCaller.initialiseClasses();
    }

    private Jdbc() {}

    @Inline
    private static Object begin(int step, Object target) {
        try {
            return Gate.isOpen() ? JdbcCaller.begin(step, target) : null;
        } catch (Throwable lost) {
            return null;
        }
    }

    @Inline
    private static void end(
        Object token, int step, Object target, Object text, Object result, Throwable thrown) {
        if (token == null)
            return;
        JdbcCaller caller = (JdbcCaller) token;
        caller.isBusy = false;
        try {
            caller.end(step, target, (String) text, result, thrown != null);
        } catch (Throwable lost) {
            // The application's outcome is the one that matters.
        }
    }

    @Inline
    public static Object enter() {
        return begin(JdbcCaller.TIME, null);
    }

    @Inline
    public static Object enterUntimed() {
        return begin(JdbcCaller.NOTHING, null);
    }

    @Inline
    public static Object enterPrepared(Object statement) {
        return begin(JdbcCaller.LOOK_UP, statement);
    }

    @Inline
    public static Object clearBatch(Object statement) {
        return begin(JdbcCaller.CLEAR_BATCH, statement);
    }

    @Inline
    public static Object closeStatement(Object statement) {
        return begin(JdbcCaller.CLOSE_STATEMENT, statement);
    }

    @Inline
    public static Object connect() {
        return begin(JdbcCaller.CONNECT, null);
    }

    @Inline
    public static Object closeResult(Object result) {
        return begin(JdbcCaller.CLOSE_RESULT, result);
    }

    @Inline
    public static Object closeConnection(Object connection) {
        return begin(JdbcCaller.CLOSE_CONNECTION, connection);
    }

    @Inline
    public static void leave(Object token) {
        if (token != null)
            ((JdbcCaller) token).isBusy = false;
    }

    @Inline
    public static void prepared(Object token, Object text, Object result, Throwable thrown) {
        end(token, JdbcCaller.PREPARED, null, text, result, thrown);
    }

    @Inline
    public static void executed(Object token, Object statement, Object text, Throwable thrown) {
        end(token, JdbcCaller.EXECUTED, statement, text, null, thrown);
    }

    @Inline
    public static void queried(
        Object token, Object statement, Object text, Object result, Throwable thrown) {
        end(token, JdbcCaller.EXECUTED, statement, text, result, thrown);
    }

    @Inline
    public static void executedPrepared(Object token, Object statement, Throwable thrown) {
        end(token, JdbcCaller.EXECUTED_PREPARED, statement, null, null, thrown);
    }

    @Inline
    public static void queriedPrepared(
        Object token, Object statement, Object result, Throwable thrown) {
        end(token, JdbcCaller.EXECUTED_PREPARED, statement, null, result, thrown);
    }

    @Inline
    public static void added(Object token, Object statement, Object text, Throwable thrown) {
        end(token, JdbcCaller.ADDED, statement, text, null, thrown);
    }

    @Inline
    public static void executedBatch(
        Object token, Object statement, Object result, Throwable thrown) {
        end(token, JdbcCaller.EXECUTED_BATCH, statement, null, result, thrown);
    }

    @Inline
    public static void gotResult(Object token, Object statement, Object result, Throwable thrown) {
        end(token, JdbcCaller.GOT_RESULT, statement, null, result, thrown);
    }

    @Inline
    public static void gotMore(Object token, Object statement, Throwable thrown) {
        end(token, JdbcCaller.GOT_MORE, statement, null, null, thrown);
    }

    @Inline
    public static void committed(Object token, Throwable thrown) {
        end(token, JdbcCaller.COMMITTED, null, null, null, thrown);
    }

    @Inline
    public static void rolledBack(Object token, Throwable thrown) {
        end(token, JdbcCaller.ROLLED_BACK, null, null, null, thrown);
    }

    @Inline
    public static void connected(Object token, Object source, Object result, Throwable thrown) {
        if (token == null)
            return;
        JdbcCaller caller = (JdbcCaller) token;
        caller.isConnecting = false;
        try {
            caller.connected(source, result, thrown != null);
        } catch (Throwable lost) {
            // As in end.
        }
    }

    @Inline
    public static void filledPool(Object token) {
        if (token != null)
            ((JdbcCaller) token).isConnecting = false;
    }

    @Inline
    public static Object fetch(Object result) {
        try {
            return Gate.isOpen() ? JdbcCaller.fetch(result) : null;
        } catch (Throwable lost) {
            return null;
        }
    }

    @Inline
    public static void fetched(Object token, boolean hasRow, Throwable thrown) {
        if (token == null)
            return;
        JdbcCaller caller = (JdbcCaller) token;
        caller.isBusy = false;
        try {
            caller.fetched(hasRow, thrown != null);
        } catch (Throwable lost) {
            // As in end.
        }
    }
}
