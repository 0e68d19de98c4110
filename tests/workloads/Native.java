/** Crosses between Java and C in both directions, and into the kernel. */
final class Native {
    static {
        System.loadLibrary("crossing");
    }

    private Native() {}

    static native long spinInC(long x);

    static native long callBack(long x);

    static native long trivial(long x);

    static native long readZeros();

    /** Runs a thread that the JVM knows nothing of, and returns the CPU time that it used. */
    static native long runStranger(long cpuNs, boolean blockSignals);

    static native boolean runOnSmallStack();

    static native long takeUrgentSignal();

    static long calledFromC(long x) {
        return Jobs.bottom(x);
    }

    static long job() {
        long x = spinInC(1) + readZeros();
        for (int i = 0; i < 10; i++) {
            x += callBack(x);
        }
        for (int i = 0; i < 20_000; i++) {
            x += trivial(x);
        }
        return x;
    }
}
