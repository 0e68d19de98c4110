package ijen.hooks;

import java.util.concurrent.ConcurrentHashMap;

/**
 * The operations that have begun and not ended, by the JDK's objects that stand for them. The agent
 * gives out a bounded number of handles (src/agent/sources/operations/lasting.h), and drops this
 * when the recording ends.
 */
final class Lasting {
    static final class Entry {
        final long handle;
        volatile Object alias;

        Entry(long handle) {
            this.handle = handle;
        }
    }

    private final ConcurrentHashMap<Object, Entry> entries = new ConcurrentHashMap<>();

    void put(Object owner, long handle) {
        if (handle != 0)
            entries.put(owner, new Entry(handle));
    }

    /** Has one more object lead to the owner's handle. */
    void alias(Object owner, Object alias) {
        Entry entry = entries.get(owner);
        if (entry != null) {
            entry.alias = alias;
            entries.put(alias, entry);
        }
    }

    /** 0 for none. */
    long get(Object owner) {
        Entry entry = entries.get(owner);
        return entry != null ? entry.handle : 0;
    }

    long remove(Object owner) {
        Entry entry = entries.remove(owner);
        if (entry == null)
            return 0;
        if (entry.alias != null)
            entries.remove(entry.alias);
        return entry.handle;
    }
}
