package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.Inline;
import ijen.standin.NoInline;
import java.util.Arrays;

/**
 * Netty's HTTP/1 codec. A request begins as its decoder passes it on, and ends as the last part of
 * a reply is encoded; replies are in the order of the requests. Both happen on the channel's loop.
 */
public final class Netty {
    private static final int REQUEST = 1, RESPONSE = 2, CONTENT = 4, LAST = 8;
    private static final int MAX_WAITING = 1 << 12, SWITCHING_PROTOCOLS = 101, FIRST_FINAL = 200;

    /** Which of those a class is, in whatever package Netty has been moved to. */
    private static final class Kinds extends ClassValue<Integer> {
        private static final String[] NAMES = {".codec.http.HttpRequest",
            ".codec.http.HttpResponse", ".codec.http.HttpContent", ".codec.http.LastHttpContent"};

        @Override
        protected Integer computeValue(Class<?> type) {
            int kind = type.getSuperclass() == null ? 0 : get(type.getSuperclass());
            for (Class<?> implemented : type.getInterfaces()) kind |= get(implemented);
            for (int i = 0; i < NAMES.length; i++)
                kind |= type.getName().endsWith(NAMES[i]) ? 1 << i : 0;
            return kind;
        }
    }

    /** A channel's requests that have no whole reply yet. */
    private static final class Waiting {
        long[] requests = new long[2];
        int first, count;
        int status; // Of the reply that has begun.
        long latest;

        void add(long request) {
            if (count == MAX_WAITING)
                end(false); // The replies must be bypassing the encoder.
            if (count == requests.length) {
                requests = Arrays.copyOf(requests, 2 * count);
                System.arraycopy(requests, 0, requests, count, first);
            }
            requests[first + count++ & requests.length - 1] = latest = request;
        }

        void end(boolean failed) {
            if (count > 0) {
                Requests.end(requests[first], status, failed);
                first = first + 1 & requests.length - 1;
                count--;
            }
            status = 0;
        }
    }

    private static final Kinds KINDS = new Kinds();
    private static final Member MESSAGES = new Member("array"), CHANNEL = new Member("channel()");
    private static final Member METHOD = new Member("method", "method()"),
                                TARGET = new Member("uri", "uri()"),
                                HEADERS = new Member("headers()"),
                                HEADER = new Member("get(Ljava/lang/String;)");
    private static final Member STATUS = new Member("status()"), CODE = new Member("code");

    private Netty() {}

    /** Any decoder's output. That of HTTP's is always of one request. */
    @Inline
    public static long deliver(Object context, Object messages, int count) {
        return count > 0 && Http.isOn(Http.NETTY) ? beginOrResume(context, messages) : 0;
    }

    @NoInline
    private static long beginOrResume(Object context, Object messages) {
        try {
            Object message = ((Object[]) MESSAGES.of(messages))[0];
            int kind = KINDS.get(message.getClass());
            if ((kind & REQUEST) == 0) {
                Waiting waiting = (kind & CONTENT) == 0 ? null : waitingOf(context);
                return waiting == null ? 0 : Requests.enter(waiting.latest);
            }
            Exchange exchange = Http.findOrAdd(CHANNEL.of(context));
            if (exchange.state == null)
                exchange.state = new Waiting();
            String trace = (String) HEADER.of(HEADERS.of(message), Http.TRACEPARENT);
            long begun = Requests.beginHttp(METHOD.textOf(message), TARGET.textOf(message));
            ((Waiting) exchange.state).add(begun);
            Requests.trace(begun, trace);
            return begun;
        } catch (Throwable thrown) {
            Http.trouble(Http.NETTY, thrown);
            return 0;
        }
    }

    @Inline
    public static void delivered(long token) {
        Requests.leave(token);
    }

    private static Waiting waitingOf(Object context) throws Throwable {
        Exchange exchange = Http.find(CHANNEL.of(context));
        return exchange == null ? null : (Waiting) exchange.state;
    }

    @NoInline
    public static void encode(Object context, Object message) {
        if (!Http.isOn(Http.NETTY))
            return;
        try {
            int kind = KINDS.get(message.getClass());
            Waiting waiting = (kind & (RESPONSE | LAST)) == 0 ? null : waitingOf(context);
            if (waiting == null)
                return;
            if ((kind & RESPONSE) != 0)
                waiting.status = CODE.intOf(STATUS.of(message));
            if (waiting.status == SWITCHING_PROTOCOLS
                || (kind & LAST) != 0 && waiting.status >= FIRST_FINAL)
                waiting.end(false);
        } catch (Throwable thrown) {
            Http.trouble(Http.NETTY, thrown);
        }
    }

    /** Closing is one way to end a reply. */
    @NoInline
    public static void closed(Object context) {
        try {
            Waiting waiting = Gate.isOpen() ? waitingOf(context) : null;
            while (waiting != null && waiting.count > 0) waiting.end(waiting.status < FIRST_FINAL);
        } catch (Throwable thrown) {
            Http.trouble(Http.NETTY, thrown);
        }
    }
}
