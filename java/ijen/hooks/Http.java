package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;

/** What the hooks of HTTP libraries share. Their rows are in src/agent/sources/http. */
final class Http {
    /** enum http_library. */
    static final int TOMCAT = 0, JETTY = 1, JETTY_12 = 2, NETTY = 3, JDK_SERVER = 4, SERVLETS = 5,
                     SPRING = 6, JERSEY_1 = 7, JERSEY = 8, RESTEASY = 9, URL_CONNECTION = 10,
                     JDK_CLIENT = 11, APACHE_4 = 12, APACHE_5 = 13, OKHTTP = 14;

    static final String TRACEPARENT = "traceparent";

    /** The endpoint of what a server could not make sense of. */
    static final String UNPARSED = "(unparsed)";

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

    static void forget(Exchanges.Exchange exchange) {
        Exchanges table = exchanges;
        if (table != null)
            table.remove(exchange);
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
        return Requests.begun(begin0(Requests.thread(), method, path, from, to - from));
    }

    private static native long off0();

    private static native void switchOff0(int library, String why);

    private static native long begin0(long thread, String method, byte[] path, int from, int size);
}
