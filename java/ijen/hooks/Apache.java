package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.NoInline;

/** Apache HttpClient 4 and 5. `library` says which, and a token is a Call. */
public final class Apache {
    private static final Member HOST = new Member("getHostName()"), PORT = new Member("getPort()"),
                                METHOD = new Member("getMethod()"),
                                PATH = new Member("getPath()", "getUri()"),
                                STATUS = new Member("getCode()", "getStatusCode()");
    private static final Member REQUEST_LINE = new Member("getRequestLine()"),
                                STATUS_LINE = new Member("getStatusLine()"),
                                AUTHORITY = new Member("getAuthority()");

    private Apache() {}

    private static Call callOf(int library, Object host, Object request) throws Throwable {
        Object line = library == Http.APACHE_4 ? REQUEST_LINE.of(request) : request;
        Object peer = host != null || library == Http.APACHE_4 ? host : AUTHORITY.of(request);
        return new Call(
            METHOD.textOf(line), HOST.textOf(peer), PORT.intOf(peer), PATH.textOf(line));
    }

    private static void end(int library, Call call, Object response) {
        try {
            call.end(STATUS.intOf(library == Http.APACHE_4 ? STATUS_LINE.of(response) : response));
        } catch (Throwable thrown) {
            Http.trouble(library, thrown);
        }
    }

    @NoInline
    public static Object execute(int library, Object host, Object request) {
        try {
            return Call.isWanted(library) ? callOf(library, host, request).enter() : null;
        } catch (Throwable thrown) {
            Http.trouble(library, thrown);
            return null;
        }
    }

    @NoInline
    public static void executed(int library, Object token, Object response) {
        if (token != null) {
            Call.leave();
            end(library, (Call) token, response);
        }
    }

    /**
     * In version 5's asynchronous client. A retry comes here again, with that callback or another.
     */
    @NoInline
    public static void launch(Object request, Object callback) {
        try {
            if (!Call.isWanted(Http.APACHE_5)
                || !callback.getClass().getName().contains(".InternalAbstractHttpAsyncClient$"))
                return;
            Exchange exchange = Http.findOrAdd(callback);
            if (exchange.state == null)
                exchange.state = callOf(Http.APACHE_5, null, request).launch();
        } catch (Throwable thrown) {
            Http.trouble(Http.APACHE_5, thrown);
        }
    }

    @NoInline
    public static void answer(Object callback, Object response) {
        Exchange exchange = Gate.isOpen() ? Http.find(callback) : null;
        if (exchange != null && exchange.state != null)
            end(Http.APACHE_5, (Call) exchange.state, response);
    }

    @NoInline
    public static void fail(Object callback) {
        answer(callback, null);
    }
}
