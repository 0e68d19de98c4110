package ijen.hooks;

import java.lang.ref.WeakReference;

/**
 * Which request each waiting task belongs to, and since when it waits. Tasks are held weakly and
 * told apart by identity, so none is changed, called or kept alive.
 *
 * <p>A task that is in one pool several times has a ticket for each, in order. A pool is known by a
 * number. The table is bounded: when a chain is full, its oldest task loses its tickets.
 */
final class Tickets {
    private static final int BUCKETS = 1 << 14, LOCKS = 64, MAX_CHAIN = 16, MAX_REPEATS = 1 << 16;

    static final class Ticket {
        long request; // 0 keeps the order for a task that no request submitted.
        long since; // 0 when its wait does not count.
        Ticket later;
    }

    private static final class Entry extends WeakReference<Object> {
        final int key;
        Entry next;
        Ticket first, last;

        Entry(Object task, int key) {
            super(task);
            this.key = key;
        }
    }

    private final Entry[] buckets = new Entry[BUCKETS];
    private final Object[] locks = new Object[LOCKS];
    private final int[] repeats = new int[LOCKS]; // Tickets beyond each task's first.

    Tickets() {
        for (int i = 0; i < LOCKS; i++) locks[i] = new Object();
    }

    private static int keyOf(Object task, int pool) {
        return System.identityHashCode(task) + pool;
    }

    private Entry find(Object task, int key) {
        Entry entry = buckets[key & BUCKETS - 1];
        while (entry != null && (entry.key != key || entry.get() != task)) entry = entry.next;
        return entry;
    }

    private void unlink(Entry entry, Entry before) {
        if (before == null)
            buckets[entry.key & BUCKETS - 1] = entry.next;
        else
            before.next = entry.next;
        for (Ticket ticket = entry.first; ticket != entry.last; ticket = ticket.later)
            repeats[entry.key & LOCKS - 1]--;
    }

    private void unlink(Entry entry) {
        Entry before = null;
        for (Entry at = buckets[entry.key & BUCKETS - 1]; at != entry; at = at.next) before = at;
        unlink(entry, before);
    }

    private void sweep(int key) {
        int length = 0;
        Entry before = null;
        for (Entry entry = buckets[key & BUCKETS - 1]; entry != null; entry = entry.next) {
            if (entry.get() == null || ++length >= MAX_CHAIN)
                unlink(entry, before);
            else
                before = entry;
        }
    }

    /** Returns since when the task's earliest other ticket waits, or 0. */
    long add(Object task, int pool, long request, long since, boolean replaces) {
        Ticket ticket = new Ticket();
        ticket.request = request;
        ticket.since = since;
        int key = keyOf(task, pool);
        synchronized (locks[key & LOCKS - 1]) {
            Entry entry = find(task, key);
            if (entry != null && !replaces) {
                if (repeats[key & LOCKS - 1] < MAX_REPEATS) {
                    repeats[key & LOCKS - 1]++;
                    entry.last.later = ticket;
                    entry.last = ticket;
                }
                return entry.first.since;
            }
            if (entry != null)
                unlink(entry);
            sweep(key);
            entry = new Entry(task, key);
            entry.first = entry.last = ticket;
            entry.next = buckets[key & BUCKETS - 1];
            buckets[key & BUCKETS - 1] = entry;
            return 0;
        }
    }

    /** The task's earliest ticket, or null. */
    Ticket first(Object task, int pool, boolean takes) {
        int key = keyOf(task, pool);
        if (buckets[key & BUCKETS - 1] == null)
            return null;
        synchronized (locks[key & LOCKS - 1]) {
            Entry entry = find(task, key);
            if (entry == null)
                return null;
            Ticket ticket = entry.first;
            if (takes)
                remove(entry, ticket, null);
            return ticket;
        }
    }

    /** Takes back the latest ticket of that request. */
    void withdraw(Object task, int pool, long request) {
        int key = keyOf(task, pool);
        synchronized (locks[key & LOCKS - 1]) {
            Entry entry = find(task, key);
            if (entry == null)
                return;
            Ticket found = null, foundAfter = null;
            for (Ticket at = entry.first, before = null; at != null; before = at, at = at.later) {
                if (Requests.isSame(at.request, request)) {
                    found = at;
                    foundAfter = before;
                }
            }
            if (found != null)
                remove(entry, found, foundAfter);
        }
    }

    /** Drops the task's tickets from before that time, but never its latest. */
    void expire(Object task, int pool, long time) {
        int key = keyOf(task, pool);
        synchronized (locks[key & LOCKS - 1]) {
            Entry entry = find(task, key);
            while (entry != null && entry.first != entry.last && entry.first.since - time < 0)
                remove(entry, entry.first, null);
        }
    }

    private void remove(Entry entry, Ticket ticket, Ticket before) {
        if (entry.first == entry.last) {
            unlink(entry);
            return;
        }
        repeats[entry.key & LOCKS - 1]--;
        if (before == null)
            entry.first = ticket.later;
        else
            before.later = ticket.later;
        if (entry.last == ticket)
            entry.last = before;
    }
}
