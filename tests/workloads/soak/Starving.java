import java.io.File;
import java.util.ArrayList;
import java.util.List;

/**
 * Uses up the heap, or with the argument "metaspace" that, again and again. Meanwhile probed code
 * may fail for lack of memory, and in no other way; afterwards it may not fail at all. It prints
 * "ready". Lines of input: "ping" prints "pong" after a famine, "feed" ends the famines and prints
 * "fed", and "exit" ends it.
 */
public final class Starving {
    static final List<Object> HOARD = new ArrayList<>(100_000);
    private static final File FILE = new File("starving.data");
    private static volatile int pings;
    private static volatile boolean isFed;
    private static volatile boolean isOver;

    private Starving() {}

    static void work() throws Exception {
        Everything.fail();
        Everything.contend();
        Everything.useFile(FILE);
        Everything.check(Services.query(System.nanoTime()) == 3, "a lost row");
    }

    static void fillHeap() {
        for (int size = 1 << 20; size > 0; size /= 32) {
            try {
                for (;;) HOARD.add(new byte[size]);
            } catch (OutOfMemoryError expected) {
                Everything.sink = null;
            }
        }
    }

    static void fillMetaspace(String code) throws Exception {
        try {
            for (;;) HOARD.add(Abuse.load(code, "Passing000000", "Passing000000"));
        } catch (OutOfMemoryError | java.lang.reflect.InvocationTargetException expected) {
            Everything.sink = null;
        }
    }

    static boolean isForLackOfMemory(Throwable failure) {
        return failure instanceof OutOfMemoryError
            || failure != null && isForLackOfMemory(failure.getCause());
    }

    static void starve(String code) throws Exception {
        if (code == null)
            fillHeap();
        else
            fillMetaspace(code);
        for (int i = 0; i < 5; i++) {
            try {
                Thread.sleep(50);
                work();
            } catch (Exception | Error e) {
                if (!isForLackOfMemory(e))
                    throw e;
            }
        }
        HOARD.clear();
        System.gc();
    }

    static void listen() {
        try {
            /* One byte at a time needs no memory, as a reader would. */
            for (int last = '\n', next; (next = System.in.read()) >= 0; last = next) {
                if (last == '\n' && next == 'p')
                    pings++;
                isFed |= last == '\n' && next == 'f';
                isOver |= last == '\n' && next == 'e';
            }
        } catch (java.io.IOException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String code = arguments[0].equals("metaspace") ? Abuse.codeOf(Passing000000.class) : null;
        for (int i = 0; i < 50; i++) {
            work();
            Abuse.load(Abuse.codeOf(Passing000000.class), "Passing000000", "Passing000000");
        }
        /* What a famine needs is loaded and linked before the first. */
        Thread.sleep(1);
        isForLackOfMemory(new Exception(new Error()));
        Pace.start("listener", Starving::listen);
        System.out.println("ready");
        for (int pongs = 0; !isFed;) {
            starve(code);
            for (int i = 0; i < 20; i++) {
                work();
                Thread.sleep(20);
            }
            for (; pongs < pings; pongs++) System.out.println("pong");
        }
        System.out.println("fed");
        while (!isOver) {
            work();
            Thread.sleep(5);
        }
    }
}
