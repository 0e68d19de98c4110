package ijen.hooks;

import ijen.standin.Inline;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.StampedLock;

/** Times a virtual thread's parks on locks. Any other park costs a test of its blocker. */
public final class Parks {
    private Parks() {}

    @Inline
    public static long begin(Object thread) {
        return Gate.isOpen() && mayWaitForLock(thread) ? parking(thread) : 0;
    }

    /** The gate shuts before the recording ends, and a long wait may end in between. */
    @Inline
    public static void end(long token, Object thread) {
        if (token != 0) {
            resumed(thread, token);
        }
    }

    @Inline
    public static void wake(Object thread) {
        if (Gate.isOpen() && mayWaitForLock(thread)) {
            waking(thread);
        }
    }

    @Inline
    private static boolean mayWaitForLock(Object thread) {
        Object blocker = LockSupport.getBlocker((Thread) thread);
        return blocker instanceof AbstractOwnableSynchronizer || blocker instanceof StampedLock;
    }

    private static native long parking(Object thread);

    private static native void resumed(Object thread, long sinceNs);

    private static native void waking(Object thread);
}
