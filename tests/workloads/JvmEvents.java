import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;
import javax.management.ObjectName;

/**
 * Does a known amount of each thing that the JVM has events for, under a recording named "main",
 * which it dumps half-way to early.jfr. Prints what the JVM's own counters say as "name value".
 */
public class JvmEvents {
    static final class Gate {}

    static final class Mishap extends Error {
        private static final long serialVersionUID = 1;

        Mishap() {
            super("planned");
        }
    }

    static volatile Object sink;

    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            count += bean.getCollectionCount();
        }
        return count;
    }

    static void allocate(int mebibytes) {
        for (int i = 0; i < mebibytes * 16; i++) {
            sink = new byte[64 * 1024];
        }
    }

    static void useFile() throws Exception {
        try (FileOutputStream out = new FileOutputStream("known.bin")) {
            for (int i = 0; i < 10; i++) {
                out.write(new byte[1000]);
            }
        }
        try (FileInputStream in = new FileInputStream("known.bin")) {
            while (in.read(new byte[2500]) > 0) {
                sink = in;
            }
        }
    }

    static void useSocket() throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
             Socket client = new Socket(loopback, server.getLocalPort());
             Socket accepted = server.accept()) {
            for (int i = 0; i < 6; i++) {
                client.getOutputStream().write(7);
                accepted.getInputStream().read();
            }
        }
    }

    static void block() throws Exception {
        Gate gate = new Gate();
        for (int i = 0; i < 3; i++) {
            Thread contender = new Thread(() -> {
                synchronized (gate) {
                    sink = gate;
        }
    }, "contender-" + i);
    synchronized (gate) {
        contender.start();
        while (contender.getState() != Thread.State.BLOCKED) {
            Thread.sleep(1);
        }
        Thread.sleep(30);
    }
    contender.join();
}
synchronized (gate) {
    gate.wait(20);
    gate.wait(20);
}
LockSupport.parkNanos(gate, 20_000_000);
}

static void dump() throws Exception {
    ManagementFactory.getPlatformMBeanServer().invoke(
        new ObjectName("com.sun.management:type=DiagnosticCommand"), "jfrDump",
        new Object[] {new String[] {"name=main", "filename=early.jfr"}},
        new String[] {String[].class.getName()});
}

public static void main(String[] arguments) throws Exception {
    System.out.println("collections_before " + collections());
    Thread.sleep(400);
    allocate(400);
    System.gc();
    useFile();
    useSocket();
    dump();
    block();
    for (int i = 0; i < 5000; i++) {
        sink = new IllegalStateException();
    }
    for (int i = 0; i < 4; i++) {
        sink = new Mishap();
    }
    allocate(400);
    System.gc();
    System.gc();
    Thread.sleep(400);
    System.out.println("collections " + collections());
    System.out.println(
        "classes " + ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount());
}
}
