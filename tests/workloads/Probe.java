import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** The agent's class Requests, as a server's probes call it. Use it once a recording has begun. */
final class Probe {
    static final int SQL = 0;

    private static final MethodHandle BEGIN = find("beginHttp"), CURRENT = find("current"),
                                      ENTER = find("enter"), LEAVE = find("leave"),
                                      END = find("end"), FINISH = find("finish"),
                                      ROUTE = find("route"), TRACE = find("trace"),
                                      LABEL = find("label"), ADD = find("add"),
                                      IS_SAME = find("isSame");

    private Probe() {}

    private static MethodHandle find(String name) {
        try {
            for (Method method : Class.forName("java.lang.ijen$Requests").getMethods()) {
                if (method.getName().equals(name))
                    return MethodHandles.publicLookup().unreflect(method);
            }
            throw new NoSuchMethodException(name);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long begin(String method, String path) throws Throwable {
        return (long) BEGIN.invokeExact(method, path);
    }

    static long current() {
        try {
            return (long) CURRENT.invokeExact();
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static boolean isCurrent(long request) {
        try {
            return (boolean) IS_SAME.invokeExact(request, current());
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static long enter(long request) throws Throwable {
        return (long) ENTER.invokeExact(request);
    }

    static void leave(long request) throws Throwable {
        LEAVE.invokeExact(request);
    }

    static void end(long request, int status) throws Throwable {
        END.invokeExact(request, status, false);
    }

    static void finish(long request, int status) throws Throwable {
        FINISH.invokeExact(request, status, false);
    }

    static void route(long request, String route) throws Throwable {
        ROUTE.invokeExact(request, route);
    }

    static void trace(long request, String header) throws Throwable {
        TRACE.invokeExact(request, header);
    }

    static void label(long request, String key, String value) throws Throwable {
        LABEL.invokeExact(request, key, value);
    }

    static void add(long request, int what, long nanos, long count) throws Throwable {
        ADD.invokeExact(request, what, nanos, count);
    }
}
