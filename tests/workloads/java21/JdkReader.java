import java.io.IOException;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/**
 * Prints a recording's CPU samples as the JDK's own parser sees them, one line for each distinct
 * stack: the count, the thread's id and name, whether it is coarse, and from the root each frame's
 * class, method, line and type. Tabs and bars separate them.
 */
public final class JdkReader {
    private JdkReader() {}

    static String describe(RecordedStackTrace stack) {
        StringBuilder text = new StringBuilder();
        for (RecordedFrame frame : stack.getFrames().reversed()) {
            text.append("\t%s|%s|%d|%s".formatted(frame.getMethod().getType().getName(),
                frame.getMethod().getName(), frame.getLineNumber(), frame.getType()));
        }
        return text.toString();
    }

    public static void main(String[] arguments) throws IOException {
        Map<Object, String> described = new IdentityHashMap<>();
        Map<String, Integer> counts = new TreeMap<>();
        try (RecordingFile file = new RecordingFile(Path.of(arguments[0]))) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                if (event.getEventType().getName().equals("jdk.ExecutionSample")) {
                    var thread = event.getThread("sampledThread");
                    String frames = described.computeIfAbsent(
                        event.getStackTrace(), stack -> describe(event.getStackTrace()));
                    counts.merge(thread.getOSThreadId() + "\t" + thread.getOSName() + "\t"
                            + event.getBoolean("coarse") + frames,
                        1, Integer::sum);
                }
            }
        }
        counts.forEach((stack, count) -> System.out.println(count + "\t" + stack));
    }
}
