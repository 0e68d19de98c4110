package ijen.hooks;

/** Follows directory streams from their opening to their closing. */
public final class Directories {
    private static volatile Lasting all;

    private Directories() {}

    public static void opened(Object stream, Object path) {
        try {
            if (Gate.isOpen())
                all().put(stream, opened0(path.toString()));
        } catch (Throwable ignored) {
        }
    }

    public static void iterates(Object stream, Object iterator) {
        try {
            Lasting open = all;
            if (open != null)
                open.alias(stream, iterator);
        } catch (Throwable ignored) {
        }
    }

    public static void entry(Object iterator) {
        try {
            Lasting open = all;
            if (open != null)
                entry0(open.get(iterator));
        } catch (Throwable ignored) {
        }
    }

    public static void closed(Object stream) {
        try {
            Lasting open = all;
            if (open != null)
                closed0(open.remove(stream));
        } catch (Throwable ignored) {
        }
    }

    private static Lasting all() {
        Lasting open = all;
        return open != null ? open : create();
    }

    private static synchronized Lasting create() {
        return all != null ? all : (all = new Lasting());
    }

    private static native long opened0(String path);

    private static native void entry0(long handle);

    private static native void closed0(long handle);
}
