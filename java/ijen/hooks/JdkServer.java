package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.Inline;
import ijen.standin.NoInline;
import java.net.URI;
import java.util.List;
import java.util.Map;

/** The JDK's HttpServer. A connection serves one request at a time, which any thread may answer. */
public final class JdkServer {
    private static final Member INNER = new Member("impl"), CONNECTION = new Member("connection"),
                                METHOD = new Member("method"), TARGET = new Member("uri"),
                                HEADERS = new Member("reqHdrs"), STATUS = new Member("rcode"),
                                FINISHED = new Member("exchange");

    private JdkServer() {}

    /** Each filter calls the chain again. */
    @Inline
    public static long filter(Object exchange) {
        return Http.isOn(Http.JDK_SERVER) && !Requests.isWithinOne() ? begin(exchange) : 0;
    }

    @NoInline
    private static long begin(Object outer) {
        try {
            // Other providers use the chain too, and a filter may go on from another thread.
            if (outer == null || !outer.getClass().getName().startsWith("sun.net.httpserver."))
                return 0;
            Object inner = INNER.of(outer);
            Exchange exchange = Http.findOrAdd(CONNECTION.of(inner));
            if (exchange.request != 0)
                return Requests.enter(exchange.request);
            // In the spelling that Headers keeps, so that it makes no new string.
            List<?> trace = (List<?>) ((Map<?, ?>) HEADERS.of(inner)).get("Traceparent");
            String traceparent = trace == null || trace.isEmpty() ? null : (String) trace.get(0);
            URI target = (URI) TARGET.of(inner);
            long begun = Requests.beginHttp(METHOD.textOf(inner), target.getRawPath());
            exchange.state = target;
            exchange.request = begun;
            Requests.trace(begun, traceparent);
            return begun;
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_SERVER, thrown);
            return 0;
        }
    }

    /** After an exception the server closes the connection. */
    @Inline
    public static void filtered(long token) {
        Requests.leave(token);
    }

    /** The reply has been written. */
    @NoInline
    public static void finished(Object event) {
        if (!Http.isOn(Http.JDK_SERVER))
            return;
        try {
            Object inner = FINISHED.of(event);
            Object connection = CONNECTION.of(inner);
            Exchange exchange = Http.find(connection);
            // Older JDKs say it twice of a reply with no body, and may have begun the next by then.
            if (exchange != null && exchange.state == TARGET.of(inner))
                Http.end(connection, STATUS.intOf(inner), false);
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_SERVER, thrown);
        }
    }

    @Inline
    public static void closed(Object connection) {
        if (Gate.isOpen())
            Http.end(connection, 0, true);
    }

    /** No handler sees it. `line` is as in "GET /path HTTP/1.1", or is anything. */
    @NoInline
    public static void reject(int status, Object line) {
        if (!Http.isOn(Http.JDK_SERVER))
            return;
        try {
            String[] words = String.valueOf(line).split(" ", 3);
            Requests.finish(
                words.length == 3 ? Requests.beginHttp(words[0], words[1]) : Http.beginUnparsed(),
                status, false);
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_SERVER, thrown);
        }
    }
}
