package ijen.hooks;

import ijen.standin.Inline;
import java.lang.ref.WeakReference;

/**
 * The results that one thread is reading, and the calls that they came from. Rows are summed here,
 * and handed to the agent when a result ends, is closed or has taken long.
 */
final class Cursors {
    private static final int MAX_OPEN = 8;
    private static final long MAX_PENDING_NS = 20_000_000;

    /** A class of ours, so that an allocation profile does not blame the application. */
    private static final class Link extends WeakReference<Object> {
        Link(Object target) {
            super(target);
        }
    }

    static final class Cursor {
        private WeakReference<Object> statement, result;
        private int recording;
        private long request, shape, caller, startNs, wholeNs;
        private long rows, fetchNs;
        final RowTimer timer = new RowTimer();

        @Inline
        boolean isSkipping(Object target) {
            return timer.isSkipping() && result != null && result.get() == target;
        }

        /** False when the row is timed. */
        @Inline
        boolean addUntimedRow() {
            if (!timer.skip())
                return false;
            rows++;
            return true;
        }

        void add(boolean hasRow, long ns, boolean failed) {
            rows += hasRow ? 1 : 0;
            fetchNs += ns;
            if (!hasRow || fetchNs > MAX_PENDING_NS)
                flush(failed);
        }

        private void flush(boolean failed) {
            fetchNs += timer.settle();
            wholeNs += fetchNs;
            if ((rows > 0 || fetchNs > 0 || failed) && recording == Statements.get().number)
                Statements.fetched0(
                    request, shape, caller, startNs, rows, fetchNs, wholeNs, failed);
            rows = fetchNs = 0;
        }
    }

    /** The one that was used last is at the end. */
    private final Cursor[] open = new Cursor[MAX_OPEN];
    private int count;

    /** The result may be null, and be named later. So may the link to the statement. */
    void begin(Object statement, WeakReference<Object> link, Object result, long request,
        long shape, long caller, long startNs, long endNs) {
        closeStatement(statement);
        if (count == MAX_OPEN)
            close(0);
        Cursor cursor = open[count] != null ? open[count] : (open[count] = new Cursor());
        cursor.statement = link != null ? link : new Link(statement);
        cursor.result = result != null ? new Link(result) : null;
        cursor.recording = Statements.get().number;
        cursor.request = request;
        cursor.shape = shape;
        cursor.caller = caller;
        cursor.startNs = startNs;
        cursor.wholeNs = endNs - startNs;
        cursor.timer.begin(shape, caller);
        count++;
    }

    void nameResult(Object statement, Object result) {
        int at = indexOfStatement(statement);
        if (at >= 0)
            open[at].result = new Link(result);
    }

    /** Some drivers wait for each further result of a call only when they are asked for it. */
    void addWait(Object statement, long ns, boolean failed) {
        int at = indexOfStatement(statement);
        if (at >= 0)
            open[at].add(false, ns, failed);
    }

    /** Null for a result that no call of this thread's gave. */
    Cursor find(Object result) {
        for (int at = count - 1; at >= 0; at--) {
            WeakReference<Object> known = open[at].result;
            if (known != null && known.get() == result)
                return moveToEnd(at);
        }
        return null;
    }

    void closeResult(Object result) {
        Cursor cursor = find(result);
        if (cursor != null)
            cursor.flush(false);
    }

    /** True when it was last executed with a text, as a prepared statement never is. */
    boolean closeStatement(Object statement) {
        int at = indexOfStatement(statement);
        boolean isPlain = at >= 0 && open[at].statement instanceof Link;
        if (at >= 0)
            close(at);
        return isPlain;
    }

    void flushAll() {
        for (int at = 0; at < count; at++) open[at].flush(false);
    }

    private int indexOfStatement(Object statement) {
        int at = count - 1;
        while (at >= 0 && open[at].statement.get() != statement) at--;
        return at;
    }

    private void close(int at) {
        Cursor cursor = moveToEnd(at);
        count--;
        cursor.statement = cursor.result = null;
        cursor.flush(false);
    }

    private Cursor moveToEnd(int at) {
        Cursor cursor = open[at];
        for (; at < count - 1; at++) {
            open[at] = open[at + 1];
            open[at + 1] = cursor;
        }
        return cursor;
    }
}
