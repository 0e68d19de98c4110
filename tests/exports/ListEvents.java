import java.io.*;
import java.nio.file.Paths;
import java.time.Instant;
import java.util.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** Prints a line for each event as the JDK reads it, with tabs between the parts. */
public class ListEvents {
    static final List<String> HEADER = Arrays.asList("startTime", "duration", "stackTrace");

    static String text(Object value, int depth) {
        if (value instanceof Object[])
            return "[" + ((Object[]) value).length + "]";
        if (!(value instanceof RecordedObject))
            return String.valueOf(value).replace('\t', ' ').replace('\n', ' ');
        StringJoiner parts = new StringJoiner(",", "{", "}");
        RecordedObject object = (RecordedObject) value;
        for (ValueDescriptor field : object.getFields()) {
            if (depth > 0 && !HEADER.contains(field.getName()) && !isInTicks(field))
                parts.add(
                    field.getName() + "=" + text(object.getValue(field.getName()), depth - 1));
        }
        return parts.toString();
    }

    static boolean isInTicks(ValueDescriptor field) {
        for (AnnotationElement annotation : field.getAnnotationElements()) {
            if (annotation.getValues().contains("TICKS"))
                return true;
        }
        return false;
    }

    static String thread(RecordedEvent event) {
        String field = event.hasField("sampledThread") ? "sampledThread" : "eventThread";
        RecordedThread thread = event.hasField(field) ? event.getThread(field) : null;
        if (thread == null)
            return "";
        return text(thread.getJavaName() != null ? thread.getJavaName() : thread.getOSName(), 0);
    }

    static String frames(RecordedStackTrace stack) {
        StringJoiner frames = new StringJoiner(";");
        for (RecordedFrame frame : stack.getFrames()) {
            RecordedMethod method = frame.getMethod();
            if (method != null && method.getType() != null)
                frames.add(text(method.getType().getName() + "." + method.getName(), 0) + ":"
                    + frame.getLineNumber());
        }
        return frames.toString();
    }

    public static void main(String[] args) throws IOException {
        Map<RecordedStackTrace, String> stacks = new IdentityHashMap<>();
        stacks.put(null, "");
        try (RecordingFile file = new RecordingFile(Paths.get(args[0]));
             PrintWriter out = new PrintWriter(new OutputStreamWriter(System.out, "UTF-8"))) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                Instant start = event.getStartTime();
                EventType type = event.getEventType();
                out.println(String.join("\t", type.getName(), "" + type.getId(),
                    "" + (start.getEpochSecond() * 1_000_000_000 + start.getNano()),
                    "" + event.getDuration().toNanos(), thread(event),
                    stacks.computeIfAbsent(event.getStackTrace(), ListEvents::frames),
                    text(event, 3)));
            }
        }
    }
}
