package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.Inline;
import ijen.standin.NoInline;

/**
 * Tomcat's CoyoteAdapter, which every request of every protocol passes once, and again for each
 * asynchronous step. `request` and `response` are those of org.apache.coyote.
 */
public final class Tomcat {
    private static final Member METHOD = new Member("getMethod()", "method()");
    private static final Member HEADER = new Member("getHeader(Ljava/lang/String;)");
    private static final Member STATUS = new Member("status", "getStatus()");

    /** In some versions, asking the URI for its text would make Tomcat skip decoding it. */
    private static final Member URI = new Member("uriMB"), TYPE = new Member("type"),
                                CHUNK = new Member("byteC"), BYTES = new Member("buff"),
                                START = new Member("start"), END = new Member("end");
    private static final int NO_TYPE = 0, BYTES_TYPE = 2;

    private static final Member NOTES = new Member("notes"), ASYNC = new Member("asyncContext");
    private static final int ADAPTER_NOTE = 1;

    private Tomcat() {}

    @Inline
    public static long serve(Object request) {
        return Http.isOn(Http.TOMCAT) ? begin(request) : 0;
    }

    @NoInline
    private static long begin(Object request) {
        try {
            String method = METHOD.textOf(request);
            String trace = (String) HEADER.of(request, Http.TRACEPARENT);
            Object uri = URI.of(request);
            int type = TYPE.intOf(uri);
            long begun;
            if (type == BYTES_TYPE) {
                Object chunk = CHUNK.of(uri);
                begun = Http.begin(
                    method, (byte[]) BYTES.of(chunk), START.intOf(chunk), END.intOf(chunk));
            } else if (type == NO_TYPE) {
                begun = Http.beginUnparsed();
            } else {
                begun = Requests.beginHttp(method, uri.toString());
            }
            Requests.trace(begun, trace);
            return begun;
        } catch (Throwable thrown) {
            Http.trouble(Http.TOMCAT, thrown);
            return 0;
        }
    }

    /** The servlet's request is recycled, and loses its context, unless it goes on. */
    @Inline
    private static boolean goesOn(Object request) throws Throwable {
        return ASYNC.of(((Object[]) NOTES.of(request))[ADAPTER_NOTE]) != null;
    }

    @NoInline
    public static void served(long token, Object request, Object response, Throwable thrown) {
        if (token == 0 || !Gate.isOpen())
            return;
        int status = 0;
        try {
            status = STATUS.intOf(response);
            if (thrown == null && goesOn(request)) {
                Http.findOrAdd(request).request = token;
                Requests.leave(token);
                return;
            }
        } catch (Throwable trouble) {
            Http.trouble(Http.TOMCAT, trouble);
        }
        Requests.finish(token, status, thrown != null);
    }

    public static long resume(Object request) {
        Exchange exchange = Gate.isOpen() ? Http.find(request) : null;
        if (exchange == null)
            return 0;
        long entered = Requests.enter(exchange.request);
        if (entered != 0)
            exchange.request = 0;
        return entered;
    }

    /** The connection is done with it. One that is still waiting has lost its client. */
    @Inline
    public static void recycle(Object request) {
        if (Gate.isOpen())
            Http.end(request, 0, true);
    }

    /** The status may be anything then, as when the reply has begun. */
    public static void threw() {
        if (Gate.isOpen())
            Requests.fail(Requests.current());
    }
}
