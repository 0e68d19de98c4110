import java.nio.file.Paths;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Writes a recording whose every stack, thread and line is known: 100 events named test.Step. */
public final class KnownStacks {
    @Name("test.Step")
    static final class Step extends Event {}

    static void step(int times) {
        for (int i = 0; i < times; i++) {
            new Step().commit();
        }
    }

    static final class Baker extends Thread {
        @Override
        public void run() {
            step(50); // knead
            step(25); // bake
        }
    }

    static final class Seller extends Thread {
        @Override
        public void run() {
            step(25);
        }
    }

    static void runAs(String name, Thread thread) throws InterruptedException {
        thread.setName(name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.start();
            runAs("baker", new Baker());
            runAs("</script><img src=x onerror=alert(1)>", new Seller());
            recording.dump(Paths.get(args[0]));
        }
    }
}
