package ijen.hooks;

/** Follows child processes from their start to their exit. Their arguments are never looked at. */
public final class Processes {
    private static volatile Lasting all;

    private Processes() {}

    public static void starting(Object process, Object program) {
        try {
            if (Gate.isOpen() && program != null)
                all().put(process, started0((byte[]) program));
        } catch (Throwable ignored) {
        }
    }

    public static void started(Object process, Throwable thrown) {
        if (thrown != null)
            end(process, false, 0);
    }

    /** The JDK gives null when it could not learn the status, and calls that -1. */
    public static void exited(Object process, Object status) {
        end(process, true, status != null ? (Integer) status : -1);
    }

    public static void mayHaveExited(Object object) {
        try {
            Process process = (Process) object;
            if (all != null && !process.isAlive())
                end(process, true, process.exitValue());
        } catch (Throwable ignored) {
        }
    }

    private static void end(Object process, boolean hasRun, int status) {
        try {
            Lasting running = all;
            if (running != null)
                ended0(running.remove(process), hasRun, status);
        } catch (Throwable ignored) {
        }
    }

    private static synchronized Lasting all() {
        return all != null ? all : (all = new Lasting());
    }

    private static native long started0(byte[] program);

    private static native void ended0(long handle, boolean hasRun, int status);
}
