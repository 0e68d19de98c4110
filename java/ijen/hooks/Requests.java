package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.Unsafe;

/**
 * Requests, for other hooks to call. src/agent/requests/request.h has the same in C, and the
 * details.
 *
 * <p>A request is a long. 0 is none, and every method accepts that, and a request that has ended or
 * is of an earlier recording. None throws, allocates or calls the application, and all do nothing
 * while requests are not being recorded. Strings may be null; only their first 256 characters are
 * read.
 *
 * <pre>
 * // A method that serves a request.
 * entry:  return Requests.beginHttp(method, path);        // 0 when nested; it is the token
 * exit:   Requests.finish(token, status, thrown != null);
 *
 * // The same, when the request has gone asynchronous.
 * exit:   keep the token with the server's request object; Requests.leave(token);
 * later:  long entered = Requests.enter(kept); ... Requests.leave(entered);
 * last:   Requests.end(kept, status, failed);
 *
 * // Anywhere within it, on any thread that its tasks reach.
 * Requests.route(Requests.current(), "/users/{id}");
 * Requests.add(Requests.current(), Requests.SQL, nanos, 1);
 * </pre>
 */
public final class Requests {
    /** What {@link #add} adds to: enum request_sum. */
    public static final int SQL = 0, CONNECTION = 2, DOWNSTREAM = 4, QUEUE = 6;

    /** Beside a request in a thread's place: src/agent/requests/places.h. */
    static final long FOR_TASK = 1L << 62, INHERITED = 1L << 61, HANDLE = INHERITED - 1;

    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long THREAD_ID = offsetOf(Thread.class, "tid");
    private static final int HTTP = 0, SPAN = 1, SERIAL_SHIFT = 25;

    /** The address of the threads' places. The agent sets it once the native methods work. */
    private static long homes;

    /**
     * Whether there has been a request, for the hottest hooks to ask first. When that is begun in
     * C, the agent sets this within a tenth of a second.
     */
    static boolean hasBegun;

    private Requests() {}

    /**
     * Begins a request on this thread, from a raw path or URL. Gives 0 when the thread is within
     * one already, so that wrappers, filters and forwards count once.
     */
    public static long beginHttp(String method, String path) {
        return homes != 0 ? begun(begin0(thread(), HTTP, method, path)) : 0;
    }

    /** The same for a job, a message or a call, whose endpoint is the name as it is. */
    public static long beginSpan(String name) {
        return homes != 0 ? begun(begin0(thread(), SPAN, null, name)) : 0;
    }

    @Inline
    static long begun(long request) {
        if (!hasBegun)
            hasBegun = true;
        return request;
    }

    /** The request that this thread works for, or 0. It takes a few nanoseconds. */
    @Inline
    public static long current() {
        return place() & HANDLE;
    }

    /**
     * Whether this thread has begun or entered a request, and not only been handed one with a task.
     * A probe can ask this to spare itself reading a path in vain. The request may have ended.
     */
    @Inline
    public static boolean isWithinOne() {
        long place = place();
        return place != 0 && place <= HANDLE;
    }

    /**
     * The current request, to be kept for a callback that may come after its end, such as the reply
     * to an asynchronous call. What is then added to it still reaches its endpoint.
     */
    @Inline
    public static long capture() {
        return current() != 0 ? handOver0(thread(), false) : 0;
    }

    /** One request can have several handles. */
    @Inline
    public static boolean isSame(long request, long other) {
        return (request ^ other) >>> SERIAL_SHIFT == 0;
    }

    /** Makes a request this thread's for a while. Pass the result, which may be 0, to leave. */
    public static long enter(long request) {
        return request != 0 ? enter0(thread(), request) : 0;
    }

    /** Undoes a begin or an enter on the same thread. The request goes on. */
    public static void leave(long request) {
        if (request != 0)
            leave0(thread(), request);
    }

    /** From any thread; the first call counts. A status is 0 for none, and fails from 500 on. */
    public static void end(long request, int status, boolean failed) {
        if (request != 0)
            end0(thread(), request, status, failed, false);
    }

    /** Ends it and leaves it. */
    public static void finish(long request, int status, boolean failed) {
        if (request != 0)
            end0(thread(), request, status, failed, true);
    }

    /** It will end as failed, whatever its status. */
    public static void fail(long request) {
        if (request != 0)
            fail0(request);
    }

    /** Names the endpoint, without its method. The first call wins; null settles on the path. */
    public static void route(long request, String route) {
        if (request != 0)
            route0(request, route);
    }

    /** Takes the trace id from a whole traceparent header. */
    public static void trace(long request, String traceparent) {
        if (request != 0 && traceparent != null)
            trace0(request, traceparent);
    }

    /** A null value removes the label. */
    public static void label(long request, String key, String value) {
        if (request != 0)
            label0(request, key, value);
    }

    /** Adds a time, and how many calls took it. {@code what} is one of the constants above. */
    public static void add(long request, int what, long nanos, long count) {
        if (request != 0)
            add0(request, what, nanos, count);
    }

    /** This thread's id, as the C functions take it. Thread.getId may be overridden. */
    @Inline
    static long thread() {
        return idOf(Thread.currentThread());
    }

    @Inline
    static long idOf(Object thread) {
        return UNSAFE.getLong(thread, THREAD_ID);
    }

    /** The current request with its flags. */
    @Inline
    static long place() {
        return homes != 0 ? placeOf(thread()) : 0;
    }

    @Inline
    static long placeOf(long thread) {
        if (homes == 0)
            return 0;
        long home = homes + (thread & 1023) * 64;
        if (UNSAFE.getLong(home) == thread)
            return UNSAFE.getLong(home + 8);
        return UNSAFE.getLong(home + 16) == 0 ? 0 : get0(thread);
    }

    private static long offsetOf(Class<?> type, String field) {
        try {
            return UNSAFE.objectFieldOffset(type.getDeclaredField(field));
        } catch (NoSuchFieldException e) {
            throw new LinkageError(field, e);
        }
    }

    private static native long begin0(long thread, int kind, String method, String name);

    private static native long enter0(long thread, long request);

    private static native void leave0(long thread, long request);

    private static native void end0(
        long thread, long request, int status, boolean failed, boolean leaves);

    private static native void fail0(long request);

    private static native void route0(long request, String route);

    private static native void trace0(long request, String traceparent);

    private static native void label0(long request, String key, String value);

    private static native void add0(long request, int what, long nanos, long count);

    private static native long get0(long thread);

    static native long swap0(long thread, long place);

    static native long handOver0(long thread, boolean isForLater);
}
