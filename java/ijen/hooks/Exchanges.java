package ijen.hooks;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * What hooks remember of a library's connections and calls. Those are held weakly and told apart by
 * identity, so none is changed, called or kept alive, and the table is never larger than they are.
 * Finding takes no lock.
 */
final class Exchanges {
    private static final int BUCKETS = 1 << 14;

    /** Its fields are for whichever thread the library lets work on the owner. */
    static final class Exchange extends WeakReference<Object> {
        private final int bucket;
        private volatile Exchange next;

        /** The request that is being served. */
        volatile long request;

        /** Anything else. It must not lead to the owner. */
        Object state;

        Exchange(Object owner, ReferenceQueue<Object> queue) {
            super(owner, queue);
            bucket = bucketOf(owner);
        }
    }

    private final Exchange[] buckets = new Exchange[BUCKETS];
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

    private static int bucketOf(Object owner) {
        return System.identityHashCode(owner) & BUCKETS - 1;
    }

    Exchange find(Object owner) {
        Exchange exchange = buckets[bucketOf(owner)];
        while (exchange != null && exchange.get() != owner) exchange = exchange.next;
        return exchange;
    }

    Exchange add(Object owner) {
        for (Object gone; (gone = collected.poll()) != null;) remove((Exchange) gone);
        synchronized (this) {
            Exchange exchange = find(owner);
            if (exchange != null)
                return exchange;
            exchange = new Exchange(owner, collected);
            // At the end, so that no reader meets a chain whose rest it cannot see yet.
            Exchange last = buckets[exchange.bucket];
            if (last == null)
                return buckets[exchange.bucket] = exchange;
            while (last.next != null) last = last.next;
            return last.next = exchange;
        }
    }

    private synchronized void remove(Exchange exchange) {
        Exchange before = buckets[exchange.bucket];
        if (before == exchange) {
            buckets[exchange.bucket] = exchange.next;
            return;
        }
        while (before != null && before.next != exchange) before = before.next;
        if (before != null)
            before.next = exchange.next;
    }
}
