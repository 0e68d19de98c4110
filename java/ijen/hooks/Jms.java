package ijen.hooks;

/** Times what is sent and received, and makes a request of each call of a listener. */
public final class Jms {
    /** src/agent/sources/operations/jms.c has their names. */
    private static final int SEND = 0, RECEIVE = 1, LISTEN = 2, OK = 0, FAILED = 1, EMPTY = 2;

    private static final Outermost CALL = new Outermost(), LISTENER = new Outermost();

    static final class Listening {
        String destination;
        long request, start;
        boolean wasWithinCall;
    }

    private Jms() {}

    public static long begin() {
        return Gate.isOpen() ? CALL.enter() : 0;
    }

    public static void sent(long start, Object producer, Object first, Throwable thrown) {
        if (start == 0)
            return;
        try {
            long end = System.nanoTime();
            CALL.leave();
            done0(SEND, JmsNames.ofSending(producer, first), thrown != null ? FAILED : OK, start,
                end);
        } catch (Throwable ignored) {
        }
    }

    public static void received(long start, Object message, Throwable thrown) {
        if (start == 0)
            return;
        try {
            long end = System.nanoTime();
            CALL.leave();
            int outcome = message != null ? OK : EMPTY;
            done0(RECEIVE, JmsNames.ofMessage(message), thrown != null ? FAILED : outcome, start,
                end);
        } catch (Throwable ignored) {
        }
    }

    public static Object listen(Object message) {
        if (!Gate.isOpen())
            return null;
        try {
            Listening call = new Listening();
            call.destination = JmsNames.ofMessage(message);
            String endpoint = "JMS ".concat(call.destination);
            if ((call.start = LISTENER.enter()) == 0)
                return null;
            // A provider in the same JVM may deliver from within a send.
            call.wasWithinCall = CALL.swap(false);
            call.request = Requests.beginSpan(endpoint);
            return call;
        } catch (Throwable e) {
            return null;
        }
    }

    public static void listened(Object token, Throwable thrown) {
        if (token == null)
            return;
        try {
            Listening call = (Listening) token;
            LISTENER.leave();
            CALL.swap(call.wasWithinCall);
            done0(LISTEN, call.destination, thrown != null ? FAILED : OK, call.start,
                System.nanoTime());
            Requests.finish(call.request, 0, thrown != null);
        } catch (Throwable ignored) {
        }
    }

    public static void listenerSet(Object listener) {
        try {
            if (Gate.isOpen() && listener != null && listener.getClass().isSynthetic())
                follow0(listener.getClass());
        } catch (Throwable ignored) {
        }
    }

    private static native void done0(int op, String destination, int outcome, long start, long end);

    private static native void follow0(Class<?> listener);
}
