package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;
import ijen.standin.Threads;
import ijen.standin.Unsafe;

/**
 * Counts each Throwable that is made, in the agent's memory. The table and its counters are
 * described in src/agent/sources/exceptions/counters.h.
 */
public final class Exceptions {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final int SLOTS = 8192;
    private static final int STRIPES = 16;
    private static final int CREDIT_BITS = 24;

    // The agent sets these.
    private static long table;
    private static long klassOffset;

    private Exceptions() {}

    @Inline
    public static void made(Object exception) {
        if (Gate.isOpen()) {
            try {
                // Only its class, so that the compiler may still do without the object.
                count(exception.getClass());
            } catch (Throwable outOfStack) {
                // The application's exception is the one that matters.
            }
        }
    }

    @NoInline
    private static void count(Class<?> type) {
        int hash = System.identityHashCode(type);
        long key = UNSAFE.getLong(type, klassOffset) ^ (long) hash << 33;
        int slot = hash & SLOTS - 1;
        for (long found; (found = UNSAFE.getLong(table + 8L * slot)) != key;) {
            if (found == 0) {
                slot = enrol(type, key, hash);
                break;
            }
            slot = slot + 1 & SLOTS - 1;
        }
        int stripe = System.identityHashCode(Threads.currentCarrierThread()) & STRIPES - 1;
        long counter = table + 8L * (SLOTS + (SLOTS + 1) * stripe + slot);
        if (UNSAFE.getAndAddLong(null, counter, -1) << 64 - CREDIT_BITS <= 0) {
            sample(slot, stripe);
        }
    }

    /** Returns the class's slot. */
    private static native int enrol(Class<?> type, long key, int hash);

    private static native void sample(int slot, int stripe);
}
