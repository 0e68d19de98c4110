package ijen.hooks;

import ijen.standin.Inline;

/** Makes each call of a method a request, for --span. */
public final class Spans {
    private Spans() {}

    @Inline
    public static long begin(int name) {
        return Gate.isOpen() ? Requests.begun(begin0(Requests.thread(), name)) : 0;
    }

    @Inline
    public static void end(long request, Throwable thrown) {
        Requests.finish(request, 0, thrown != null);
    }

    private static native long begin0(long thread, int name);
}
