package ijen.hooks;

import ijen.standin.Inline;

/** Times a virtual thread's waits for a socket. */
public final class Polls {
    private Polls() {}

    @Inline
    public static long begin() {
        return Gate.isOpen() ? System.nanoTime() : 0;
    }

    @Inline
    public static void end(long token, int descriptor, int event) {
        if (token != 0) {
            polled(descriptor, event, token);
        }
    }

    private static native void polled(int descriptor, int event, long sinceNs);
}
