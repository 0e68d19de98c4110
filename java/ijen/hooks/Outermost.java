package ijen.hooks;

/** Tells a thread's outermost call of some kind from those that wrappers and overloads make. */
final class Outermost extends ThreadLocal<boolean[]> {
    @Override
    protected boolean[] initialValue() {
        return new boolean[1];
    }

    /** The time, or 0 within another call. After any other result than 0, leave must follow. */
    long enter() {
        try {
            return swap(true) ? 0 : System.nanoTime();
        } catch (Throwable e) {
            return 0;
        }
    }

    void leave() {
        swap(false);
    }

    /** Sets whether the thread is within such a call, and gives what that was. */
    boolean swap(boolean isWithin) {
        boolean[] flag = get();
        boolean was = flag[0];
        flag[0] = isWithin;
        return was;
    }
}
