import java.io.File;
import javax.tools.ToolProvider;

/**
 * Runs javac again and again until its own recording has reached a size.
 *
 * <p>Arguments: the recording, the size in bytes, then files of javac's arguments, used in turn.
 */
final class CompileUntil {
    public static void main(String[] args) {
        File recording = new File(args[0]);
        long leastBytes = Long.parseLong(args[1]);
        for (int run = 0; recording.length() < leastBytes; run++) {
            String arguments = "@" + args[2 + run % (args.length - 2)];
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0) {
                throw new AssertionError("javac failed on " + arguments);
            }
        }
    }
}
