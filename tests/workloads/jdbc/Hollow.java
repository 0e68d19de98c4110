import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;

/** A driver that accepts any SQL and does nothing, made of dynamic proxies. */
final class Hollow implements InvocationHandler {
    /** Making a proxy is slow, so these constructors are kept. */
    private static final java.lang.reflect.Constructor<?> PREPARED = maker(PreparedStatement.class),
                                                          RESULT = maker(ResultSet.class);
    private final int rows;
    private int taken;

    private Hollow(int rows) {
        this.rows = rows;
    }

    /** Each of its results has so many rows. */
    static Connection connect(int rows) {
        return (Connection) proxy(Connection.class, rows);
    }

    private static Object proxy(Class<?> type, int rows) {
        return Proxy.newProxyInstance(
            Hollow.class.getClassLoader(), new Class<?>[] {type}, new Hollow(rows));
    }

    private static java.lang.reflect.Constructor<?> maker(Class<?> type) {
        return proxy(type, 0).getClass().getConstructors()[0];
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Exception {
        Class<?> result = method.getReturnType();
        if (result == PreparedStatement.class || result == Statement.class)
            return PREPARED.newInstance(new Hollow(rows));
        if (result == ResultSet.class)
            return RESULT.newInstance(new Hollow(rows));
        if (method.getDeclaringClass() == Object.class)
            throw new AssertionError("the profiler called " + method);
        return result == boolean.class ? taken++ < rows : null;
    }
}
