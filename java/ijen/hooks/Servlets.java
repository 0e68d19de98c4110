package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/** HttpServlet, for the containers that have no probes of their own. It uses only the API. */
public final class Servlets {
    private static final Member DISPATCH = new Member("getDispatcherType()"),
                                METHOD = new Member("getMethod()"),
                                PATH = new Member("getRequestURI()"),
                                HEADER = new Member("getHeader(Ljava/lang/String;)"),
                                STATUS = new Member("getStatus()");
    private static final Member IS_ASYNC = new Member("isAsyncStarted()"),
                                ASYNC = new Member("getAsyncContext()"),
                                EVENT_ASYNC = new Member("getAsyncContext()"),
                                LISTEN = new Member("addListener(Ljakarta/servlet/AsyncListener;)",
                                    "addListener(Ljavax/servlet/AsyncListener;)");

    /** An AsyncListener. */
    private static final class Listener implements InvocationHandler {
        private final long request;
        private final Object response;

        Listener(long request, Object response) {
            this.request = request;
            this.response = response;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) {
            String name = method.getName();
            if (method.getDeclaringClass() == Object.class)
                return name.equals("equals")  ? (Object) (proxy == arguments[0])
                    : name.equals("hashCode") ? (Object) hashCode()
                                              : toString();
            try {
                if (name.equals("onStartAsync"))
                    LISTEN.of(EVENT_ASYNC.of(arguments[0]), proxy);
                else if (name.equals("onError"))
                    Requests.fail(request);
                else if (name.equals("onComplete"))
                    Requests.end(request, STATUS.intOf(response), false);
            } catch (Throwable thrown) {
                Requests.end(request, 0, false);
            }
            return null;
        }
    }

    private Servlets() {}

    /** Not a forward, an include, an error page or a later step. */
    static boolean isFirstDispatch(Object request) throws Throwable {
        return "REQUEST".equals(DISPATCH.textOf(request));
    }

    @Inline
    public static long serve(Object request) {
        return Http.isOn(Http.SERVLETS) && !Requests.isWithinOne() ? begin(request) : 0;
    }

    @NoInline
    private static long begin(Object request) {
        try {
            // A filter may go on in a task of its request. One that has ended only started this
            // one.
            if (!isFirstDispatch(request) || Requests.handOver0(Requests.thread(), true) != 0)
                return 0;
            Http.meet0(Http.SERVLETS);
            String trace = (String) HEADER.of(request, Http.TRACEPARENT);
            long begun = Requests.beginHttp(METHOD.textOf(request), PATH.textOf(request));
            Requests.trace(begun, trace);
            return begun;
        } catch (Throwable thrown) {
            Http.trouble(Http.SERVLETS, thrown);
            return 0;
        }
    }

    @Inline
    public static void served(long token, Object request, Object response, Throwable thrown) {
        if (token != 0)
            endOrListen(token, request, response, thrown != null);
    }

    @NoInline
    private static void endOrListen(long token, Object request, Object response, boolean threw) {
        int status = 0; // After an exception, the container has yet to choose it.
        try {
            if (!threw && Gate.isOpen() && (Boolean) IS_ASYNC.of(request)) {
                listen(ASYNC.of(request), new Listener(token, response));
                Requests.leave(token);
                return;
            }
            status = threw ? 0 : STATUS.intOf(response);
        } catch (Throwable thrown) {
            Http.trouble(Http.SERVLETS, thrown);
        }
        Requests.finish(token, status, threw);
    }

    private static void listen(Object context, Listener listener) throws Throwable {
        Class<?> type = LISTEN.get(context.getClass()).parameter;
        LISTEN.of(context,
            Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, listener));
    }
}
