package ijen.agent;

/**
 * Lets the agent bind native methods of classes in the JDK's modules. HotSpot prints a warning
 * unless that is done by a native method which a class of the boot loader has called.
 */
final class Binder {
    private Binder() {}

    static boolean bind(Class<?> target, long methods, int count) {
        return register(target, methods, count);
    }

    private static native boolean register(Class<?> target, long methods, int count);
}
