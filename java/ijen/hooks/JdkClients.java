package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.NoInline;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** HttpURLConnection and java.net.http. A token is a Call. */
public final class JdkClients {
    private static final Member BODY = new Member("inputStream"),
                                FAILURE = new Member("rememberedException"),
                                CODE = new Member("responseCode");
    private static final Member REQUEST = new Member("request"), METHOD = new Member("method()"),
                                TARGET = new Member("uri()"), STATUS = new Member("statusCode()");

    /** Ends a call when its future completes. */
    private static final class Ending implements BiFunction<Object, Throwable, Object> {
        private final Call call;

        Ending(Call call) {
            this.call = call;
        }

        @Override
        public Object apply(Object response, Throwable thrown) {
            end(call, response);
            return null;
        }
    }

    private JdkClients() {}

    /** Connecting, sending a body and asking for the reply are steps of one call. */
    @NoInline
    public static Object step(Object object) {
        try {
            if (!Call.isWanted(Http.URL_CONNECTION) || BODY.of(object) != null
                || FAILURE.of(object) != null)
                return null;
            HttpURLConnection connection = (HttpURLConnection) object;
            Exchange exchange = Http.findOrAdd(connection);
            if (exchange.state == null) {
                URL url = connection.getURL();
                exchange.state = new Call(null, url.getHost(), url.getPort(), url.getPath());
            }
            Call call = (Call) exchange.state;
            call.method = connection.getRequestMethod(); // A body makes a POST of a GET.
            return call.enter();
        } catch (Throwable thrown) {
            Http.trouble(Http.URL_CONNECTION, thrown);
            return null;
        }
    }

    /** One that has failed so early may be tried again. */
    @NoInline
    public static void stepped(Object token, Object connection, Throwable thrown) {
        if (token == null)
            return;
        Call.leave();
        if (thrown == null || ((Call) token).hasEnded())
            return;
        ((Call) token).end(0);
        Exchange exchange = Http.find(connection);
        if (exchange != null)
            exchange.state = null;
    }

    /** It throws for a status from 400 on, too. */
    @NoInline
    public static void answered(Object token, Object connection) {
        if (token == null)
            return;
        try {
            Call.leave();
            ((Call) token).end(CODE.intOf(connection));
        } catch (Throwable thrown) {
            Http.trouble(Http.URL_CONNECTION, thrown);
        }
    }

    private static Call callOf(Object request) throws Throwable {
        URI uri = (URI) TARGET.of(request);
        return new Call(METHOD.textOf(request), uri.getHost(), uri.getPort(), uri.getRawPath());
    }

    private static void end(Call call, Object response) {
        try {
            call.end(STATUS.intOf(response));
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_CLIENT, thrown);
        }
    }

    @NoInline
    public static Object send(Object request) {
        try {
            return Call.isWanted(Http.JDK_CLIENT) ? callOf(request).enter() : null;
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_CLIENT, thrown);
            return null;
        }
    }

    @NoInline
    public static void sent(Object token, Object response) {
        if (token != null) {
            Call.leave();
            end((Call) token, response);
        }
    }

    @NoInline
    public static Object launch(Object exchange) {
        try {
            return Call.isWanted(Http.JDK_CLIENT) ? callOf(REQUEST.of(exchange)).launch() : null;
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_CLIENT, thrown);
            return null;
        }
    }

    /** The future is the client's own, which the application never sees. */
    @NoInline
    public static void launched(Object token, Object future) {
        try {
            if (token != null && future == null)
                ((Call) token).end(0);
            else if (token != null)
                ((CompletableFuture<?>) future).handle(new Ending((Call) token));
        } catch (Throwable thrown) {
            Http.trouble(Http.JDK_CLIENT, thrown);
        }
    }
}
