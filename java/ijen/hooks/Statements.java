package ijen.hooks;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * What one recording knows of SQL texts and of open statements. Both are held weakly, statements
 * are told apart by identity, and nothing takes a lock.
 *
 * <p>A text is known by its shape, a long that src/agent/sources/sql/sql.c describes.
 */
final class Statements {
    /** Shapes that every recording has: src/agent/sources/sql/texts.h. */
    static final long UNKNOWN = 1, COMMIT = 2, ROLLBACK = 3, MIXED_BATCH = 4;

    private static final int TEXTS = 2048, MAX_CACHED_LENGTH = 1 << 15;
    private static final int BUCKETS = 4096, MAX_CHAIN = 16, PACES = 4096;

    /** The agent clears it at the start and at the stop. */
    private static volatile Statements current;
    private static int lastNumber;

    private static final class Text extends WeakReference<String> {
        /** Final, as threads share these without a lock. */
        final long shape;
        final int hash;

        Text(String text, int hash, long shape) {
            super(text);
            this.hash = hash;
            this.shape = shape;
        }
    }

    /** Its fields are for whichever thread the driver lets work on the statement. */
    static final class Open extends WeakReference<Object> {
        private Open next;
        private boolean isClosed; // Since JDK 16, clear() is a slow call.

        /** Of the prepared text, and of what addBatch was given; or 0. */
        long shape, batchShape;

        /** What preparing took, until the first execution, and for which request. */
        long preparingNs, preparedFor;

        Open(Object statement) {
            super(statement);
        }
    }

    /** Tells the recordings apart. */
    final int number = ++lastNumber;

    private final Text[] texts = new Text[TEXTS];
    private final RowTimer.Pace[] paces = new RowTimer.Pace[PACES];
    private final AtomicReferenceArray<Open> buckets = new AtomicReferenceArray<>(BUCKETS);

    private Statements() {}

    static Statements get() {
        Statements known = current;
        return known != null ? known : create();
    }

    private static synchronized Statements create() {
        Statements known = current;
        return known != null ? known : (current = new Statements());
    }

    long shapeOf(String text) {
        if (text == null)
            return UNKNOWN;
        if (text.length() > MAX_CACHED_LENGTH)
            return shape0(text, text.length());
        int hash = text.hashCode();
        int slot = (hash ^ hash >>> 16) & TEXTS - 1;
        Text known = texts[slot];
        if (known != null && known.hash == hash && text.equals(known.get()))
            return known.shape;
        long shape = shape0(text, text.length());
        texts[slot] = new Text(text, hash, shape);
        return shape;
    }

    RowTimer.Pace paceOf(long key) {
        int slot = (int) key & PACES - 1;
        RowTimer.Pace pace = paces[slot];
        return pace != null && pace.key == key ? pace : (paces[slot] = new RowTimer.Pace(key));
    }

    /** The shape of a batch with one more entry. */
    static long join(long batch, long entry) {
        if (batch == 0)
            return entry;
        return (int) batch == (int) entry ? Math.max(batch, entry) : MIXED_BATCH;
    }

    private static int bucketOf(Object statement) {
        return System.identityHashCode(statement) & BUCKETS - 1;
    }

    Open find(Object statement) {
        Open open = buckets.get(bucketOf(statement));
        while (open != null && (open.isClosed || open.get() != statement)) open = open.next;
        return open;
    }

    Open findOrAdd(Object statement) {
        Open open = find(statement);
        if (open != null)
            return open;
        open = new Open(statement);
        int bucket = bucketOf(statement);
        do {
            open.next = buckets.get(bucket);
        } while (!buckets.compareAndSet(bucket, open.next, open));
        prune(open);
        return open;
    }

    /**
     * Entries are added only at the head, so threads that race here can at worst link a dead one
     * again. An application that leaks statements loses the oldest.
     */
    private static void prune(Open last) {
        int length = 1;
        for (Open next; (next = last.next) != null;) {
            if (next.isClosed || next.get() == null)
                last.next = next.next;
            else if (++length > MAX_CHAIN)
                last.next = null;
            else
                last = next;
        }
    }

    void remove(Object statement) {
        Open open = find(statement);
        if (open == null)
            return;
        open.isClosed = true;
        buckets.compareAndSet(bucketOf(statement), open, open.next);
    }

    private static native long shape0(String text, int length);

    /** Counts a call, and returns what stands for its stack. */
    static native long called0(long request, long shape, long startNs, long endNs, int batched,
        boolean failed, boolean isConnection);

    /** Adds rows to a call. With them it has taken wholeNs so far. */
    static native void fetched0(long request, long shape, long caller, long startNs, long rows,
        long fetchNs, long wholeNs, boolean failed);
}
