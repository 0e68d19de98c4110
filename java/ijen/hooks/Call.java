package ijen.hooks;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One call of another service, for the request that was current when it was made. It refers to
 * nothing of a library's. src/agent/sources/http/calls.c takes it from here.
 */
final class Call {
    /** The call that a thread is in. What clients do inside it is part of it. */
    private static final ThreadLocal<Call> OUTERMOST = new ThreadLocal<>();
    private static final AtomicLong LAST_ID = new AtomicLong();

    final long request = Requests.capture();
    String method, host, path;
    int port;

    private final long start = System.nanoTime();
    private final AtomicBoolean hasEnded = new AtomicBoolean();
    private long id;

    Call(String method, String host, int port, String path) {
        this.method = method;
        this.host = host;
        this.port = port;
        this.path = path;
    }

    static boolean isWanted(int library) {
        return Http.isOn(library) && OUTERMOST.get() == null;
    }

    /** Until leave, on this thread. */
    Call enter() {
        OUTERMOST.set(this);
        return this;
    }

    static void leave() {
        OUTERMOST.set(null);
    }

    /** It will end elsewhere, so the stack is taken now. */
    Call launch() {
        id = LAST_ID.incrementAndGet();
        launch0(id);
        return this;
    }

    boolean hasEnded() {
        return hasEnded.get();
    }

    /** The first time counts. A status of 0 or less says that no reply came. */
    void end(int status) {
        if (hasEnded.compareAndSet(false, true))
            end0(id, request, start, method, host, port, path, Math.max(status, 0));
    }

    private static native void launch0(long id);

    private static native void end0(long id, long request, long start, String method, String host,
        int port, String path, int status);
}
