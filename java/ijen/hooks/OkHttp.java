package ijen.hooks;

import ijen.hooks.Exchanges.Exchange;
import ijen.standin.NoInline;

/** OkHttp's RealCall, which is `owner` here. A token of `run` is a Call. */
public final class OkHttp {
    private static final Member REQUEST = new Member("originalRequest"),
                                METHOD = new Member("method"), URL = new Member("url"),
                                HOST = new Member("host"), PORT = new Member("port"),
                                PATH = new Member("encodedPath()"), STATUS = new Member("code"),
                                OWNER = new Member("this$0");

    private OkHttp() {}

    private static Call callOf(Object owner) throws Throwable {
        Object request = REQUEST.of(owner);
        Object url = URL.of(request);
        return new Call(
            METHOD.textOf(request), HOST.textOf(url), PORT.intOf(url), PATH.textOf(url));
    }

    /** One that was enqueued inside another call is part of that, and has no Call. */
    @NoInline
    public static void enqueue(Object owner) {
        try {
            if (Http.isOn(Http.OKHTTP) && Http.find(owner) == null)
                Http.findOrAdd(owner).state =
                    Call.isWanted(Http.OKHTTP) ? callOf(owner).launch() : null;
        } catch (Throwable thrown) {
            Http.trouble(Http.OKHTTP, thrown);
        }
    }

    /**
     * A call that had to wait is submitted by whichever one has just ended, for another request.
     */
    @NoInline
    public static long dequeue(Object task) {
        try {
            Exchange exchange = Http.isOn(Http.OKHTTP) ? Http.find(OWNER.of(task)) : null;
            Call call = exchange == null ? null : (Call) exchange.state;
            return call == null ? 0 : Tasks.swapTo(call.request);
        } catch (Throwable thrown) {
            Http.trouble(Http.OKHTTP, thrown);
            return 0;
        }
    }

    @NoInline
    public static void dequeued(long token) {
        Tasks.ran(token);
    }

    @NoInline
    public static Object run(Object owner) {
        try {
            if (!Call.isWanted(Http.OKHTTP))
                return null;
            Exchange exchange = Http.find(owner);
            Call call = exchange == null ? callOf(owner) : (Call) exchange.state;
            return call == null ? null : call.enter();
        } catch (Throwable thrown) {
            Http.trouble(Http.OKHTTP, thrown);
            return null;
        }
    }

    @NoInline
    public static void ran(Object token, Object response) {
        if (token == null)
            return;
        try {
            Call.leave();
            ((Call) token).end(STATUS.intOf(response));
        } catch (Throwable thrown) {
            Http.trouble(Http.OKHTTP, thrown);
        }
    }
}
