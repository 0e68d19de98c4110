package ijen.standin;

/** Becomes java.lang.Thread, whose package the hooks are in. */
public final class Threads {
    private Threads() {}

    /** The platform thread that runs this code. Before virtual threads, the current thread. */
    public static native Thread currentCarrierThread();
}
