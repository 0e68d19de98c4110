package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;

/** What the hooks of HTTP libraries share. Their rows are in src/agent/sources/http. */
final class Http {
    /** enum http_library. */
    static final int TOMCAT = 0, JETTY = 1, NETTY = 2, JDK_SERVER = 3, SERVLETS = 4, SPRING = 5,
                     JERSEY = 6, RESTEASY = 7, URL_CONNECTION = 8, JDK_CLIENT = 9, APACHE_4 = 10,
                     APACHE_5 = 11, OKHTTP = 12;

    static final String TRACEPARENT = "traceparent";

    /** The address of an int with a bit for each library that is switched off. */
    private static final long OFF = off0();

    /** The agent clears it at the stop. */
    private static Exchanges exchanges;

    private Http() {}

    @Inline
    static boolean isOn(int library) {
        return Gate.isOpen() && (Requests.UNSAFE.getInt(OFF) & 1 << library) == 0;
    }

    /** Switches the library off if it is not what its hooks expect. Anything else may pass. */
    @NoInline
    static void trouble(int library, Throwable thrown) {
        if (thrown instanceof IncompatibleClassChangeError || thrown instanceof ClassCastException)
            switchOff0(library, thrown.getMessage());
    }

    /** What is remembered of a library's object, or null. */
    @Inline
    static Exchanges.Exchange find(Object owner) {
        Exchanges table = exchanges;
        return table == null || owner == null ? null : table.find(owner);
    }

    @Inline
    static Exchanges.Exchange findOrAdd(Object owner) {
        Exchanges.Exchange exchange = find(owner);
        return exchange != null ? exchange : table().add(owner);
    }

    /** Ends the request that is kept with a library's object, if there is one. */
    static void end(Object owner, int status, boolean failed) {
        Exchanges.Exchange exchange = find(owner);
        long request = exchange == null ? 0 : exchange.request;
        if (request != 0) {
            exchange.request = 0;
            Requests.end(request, status, failed);
        }
    }

    private static synchronized Exchanges table() {
        Exchanges table = exchanges;
        return table != null ? table : (exchanges = new Exchanges());
    }

    /** Requests.beginHttp for a path that is still bytes. */
    @Inline
    static long begin(String method, byte[] path, int from, int to) {
        if (from < 0 || to < from || to > path.length)
            return 0;
        long packed = pack(method);
        return Requests.begun(begin0(Requests.thread(), packed, method, path, from, to - from));
    }

    /** A byte for each character, the first lowest; or 0. Reading a string through JNI is slow. */
    @Inline
    private static long pack(String word) {
        if (word == null || word.length() > Long.BYTES)
            return 0;
        long packed = 0;
        for (int i = word.length() - 1; i >= 0; i--) {
            char c = word.charAt(i);
            if (c == 0 || c > 0x7f)
                return 0;
            packed = packed << 8 | c;
        }
        return packed;
    }

    /** For what a server could not make sense of. */
    static long beginUnparsed() {
        long begun = Requests.beginHttp(null, null);
        Requests.route(begun, "(unparsed)");
        return begun;
    }

    private static native long off0();

    /** Says that a library is in use, where its classes being loaded does not. */
    static native void meet0(int library);

    private static native void switchOff0(int library, String why);

    private static native long begin0(
        long thread, long packedMethod, String method, byte[] path, int from, int size);
}
