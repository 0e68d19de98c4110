package ijen.hooks;

import ijen.standin.Hidden;
import ijen.standin.Inline;
import ijen.standin.NoInline;
import ijen.standin.NoInlineWhileOpen;
import ijen.standin.Threads;
import ijen.standin.Unsafe;

/**
 * The quick path of counting and tracing. A call that is not to be timed only counts down an entry
 * in its thread's own table; all else is left to the agent. src/agent/sources/trace/slots.h
 * describes the memory, which lasts as long as the process.
 */
public final class Trace {
    private static final Unsafe U = Unsafe.getUnsafe();
    private static final long MEMORY = memory();
    private static final long THREAD_ID = threadIdOffset();

    private static final int SLOT_SHIFT = 7;
    private static final int PLATFORM_SLOTS = 1 << 14;
    private static final int VIRTUAL_SLOTS = 1 << 15;
    private static final int TABLE = 8;
    private static final int TABLE_MASK = 12;
    private static final int CURRENT = 16;
    private static final int HOOKS = 24;

    private static final int ENTRY_BYTES = 16;
    private static final int LEFT = 8;
    private static final int ID_BITS = 21;
    private static final int ID_MASK = (1 << ID_BITS) - 1;
    private static final int PATHS = 1 << 14;
    private static final int COUNTED = ID_MASK;
    private static final int WITH_STACK = ID_MASK - 1;

    /** Set by the agent. It tells this recording's tokens from older ones, and is never 0. */
    private static int generation;

    private Trace() {}

    @NoInlineWhileOpen
    @Hidden
    public static void count(int method) {
        if (Gate.isOpen())
            tally(COUNTED, method);
    }

    @NoInlineWhileOpen
    @Hidden
    public static void stack(int method) {
        if (Gate.isOpen())
            tally(WITH_STACK, method);
    }

    @NoInlineWhileOpen
    @Hidden
    public static long enter(int method) {
        return Gate.isOpen() ? push(method, true) : 0;
    }

    /** For a method that has no exit hook: it is counted under its caller, and never timed. */
    @NoInlineWhileOpen
    @Hidden
    public static void pass(int method) {
        if (Gate.isOpen())
            push(method, false);
    }

    @NoInlineWhileOpen
    @Hidden
    public static void exit(long token) {
        if (!Gate.isOpen())
            return;
        if (token >> 48 == generation)
            U.putInt(MEMORY + (token >> 24 & 0xffffff) + CURRENT, (int) token & 0xffffff);
        else if (token < 0)
            popSlowly(token, U.getLong(Threads.currentCarrierThread(), THREAD_ID));
    }

    @Inline
    @Hidden
    private static void tally(int kind, int method) {
        long id = U.getLong(Threads.currentCarrierThread(), THREAD_ID);
        long slot = MEMORY + ((id & PLATFORM_SLOTS - 1) << SLOT_SHIFT);
        if (U.getLong(slot) != ~id || take(slot, kind, method) < 0)
            tallySlowly(kind, method, id);
    }

    /** A token holds the generation, the thread's slot and the node to go back to. */
    @Inline
    @Hidden
    private static long push(int method, boolean hasExit) {
        Thread carrier = Threads.currentCarrierThread();
        Thread thread = Thread.currentThread();
        long carrierId = U.getLong(carrier, THREAD_ID);
        long id = carrierId;
        long counting = (id & PLATFORM_SLOTS - 1) << SLOT_SHIFT;
        long own = counting;
        boolean hasSlots = U.getLong(MEMORY + counting) == ~id;
        if (thread != carrier) {
            id = U.getLong(thread, THREAD_ID);
            own = PLATFORM_SLOTS + (id & VIRTUAL_SLOTS - 1) << SLOT_SHIFT;
            hasSlots &= U.getLong(MEMORY + own) == ~id;
        }
        if (hasSlots) {
            int parent = U.getInt(MEMORY + own + CURRENT);
            int node = take(MEMORY + counting, parent < PATHS ? parent : PATHS, method);
            if (node >= 0) {
                U.putLong(
                    MEMORY + own + HOOKS, U.getLong(MEMORY + own + HOOKS) + (hasExit ? 2 : 1));
                if (!hasExit)
                    return 0;
                U.putInt(MEMORY + own + CURRENT, node);
                return (long) generation << 48 | own << 24 | parent;
            }
        }
        return pushSlowly(method, carrierId, id, hasExit);
    }

    /** Counts the call and returns its node, or -1 when the agent has to see it. */
    @Inline
    private static int take(long slot, int parent, int method) {
        long key = (long) parent << ID_BITS | method;
        long entry = MEMORY + U.getInt(slot + TABLE)
            + ((parent * 0x9e3779b1 >>> 17) + method << 5 & U.getInt(slot + TABLE_MASK));
        long word = U.getLong(entry);
        if (word >>> ID_BITS != key) {
            entry += ENTRY_BYTES;
            word = U.getLong(entry);
        }
        int left = U.getInt(entry + LEFT);
        if (word >>> ID_BITS != key || left <= 0)
            return -1;
        U.putInt(entry + LEFT, left - 1);
        return (int) word & ID_MASK;
    }

    /** Traces an empty method this many times, for the agent to learn what the probes cost. */
    @NoInline
    private static void rehearse(int method, int calls) {
        for (int i = 0; i < calls; i++) exit(enter(method));
    }

    private static long threadIdOffset() {
        try {
            return U.objectFieldOffset(Thread.class.getDeclaredField("tid"));
        } catch (NoSuchFieldException e) {
            throw new InternalError(e);
        }
    }

    private static native long memory();

    @Hidden private static native void tallySlowly(int kind, int method, long carrierId);

    @Hidden
    private static native long pushSlowly(
        int method, long carrierId, long threadId, boolean hasExit);

    @Hidden private static native void popSlowly(long token, long carrierId);
}
