package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.Inline;
import ijen.standin.NoInline;

/** The HttpChannel of Jetty 9 to 11. It serves one request at a time, in one step or several. */
public final class Jetty {
    private static final Member REQUEST = new Member("_request"),
                                RESPONSE = new Member("_response"), STATE = new Member("_state"),
                                PHASE = new Member("_state");
    private static final Member METHOD = new Member("getMethod()"),
                                PATH = new Member("getRequestURI()"),
                                HEADER = new Member("getHeader(Ljava/lang/String;)"),
                                STATUS = new Member("getStatus()");

    private Jetty() {}

    @Inline
    public static long handle(Object channel) {
        return Http.isOn(Http.JETTY) ? beginOrResume(channel) : 0;
    }

    @NoInline
    private static long beginOrResume(Object channel) {
        try {
            Exchange exchange = Http.findOrAdd(channel);
            if (!"IDLE".equals(PHASE.textOf(STATE.of(channel))))
                return Requests.enter(exchange.request);
            Object request = REQUEST.of(channel);
            String trace = (String) HEADER.of(request, Http.TRACEPARENT);
            long begun = Requests.beginHttp(METHOD.textOf(request), PATH.textOf(request));
            exchange.request = begun;
            Requests.trace(begun, trace);
            return begun;
        } catch (Throwable thrown) {
            Http.trouble(Http.JETTY, thrown);
            return 0;
        }
    }

    @Inline
    public static void handled(long token) {
        Requests.leave(token);
    }

    /** On whichever thread wrote the last byte. */
    @NoInline
    public static void complete(Object channel) {
        if (!Gate.isOpen())
            return;
        int status = 0;
        try {
            status = STATUS.intOf(RESPONSE.of(channel));
        } catch (Throwable thrown) {
            Http.trouble(Http.JETTY, thrown);
        }
        Http.end(channel, status, false);
    }

    public static void threw(Object channel) {
        Exchange exchange = Gate.isOpen() ? Http.find(channel) : null;
        if (exchange != null)
            Requests.fail(exchange.request);
    }
}
