import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Runs the JDK's javac in memory, over generated sources that use much of the language. */
final class Compiler {
    private static final String SOURCE = "import java.util.*; import java.util.function.*;"
        + "import java.util.stream.*;"
        + "public class C#<T extends Comparable<? super T>> implements Iterable<T> {"
        + " enum Kind { A, B, C } final List<T> items = new ArrayList<>();"
        + " public Iterator<T> iterator() { return new Iterator<T>() { int at;"
        + "  public boolean hasNext() { return at < items.size(); }"
        + "  public T next() { return items.get(at++); } }; }"
        + " <K> Map<K, List<String>> group(Function<? super T, K> key) { return items.stream()"
        + "  .filter(Objects::nonNull).sorted().collect(Collectors.groupingBy(key,"
        + "  Collectors.mapping(item -> item + \"#\", Collectors.toList()))); }"
        + " static int weigh(Kind kind, String text, long[][] grid) { int sum = #;"
        + "  switch (kind) { case A: sum++; break; case B: sum *= 2; break; default: sum--; }"
        + "  for (long[] row : grid) for (long cell : row) sum += cell > 0 ? cell % 7 : -cell;"
        + "  try (Scanner in = new Scanner(text)) { while (in.hasNext()) sum += in.nextInt(); }"
        + "  catch (IllegalStateException | NoSuchElementException e) { sum = 0; }"
        + "  finally { sum ^= text.length(); } return sum; } }";

    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final JavaFileManager files =
        new Discarding(javac.getStandardFileManager(null, null, null));
    private final List<JavaFileObject> sources = new ArrayList<>();

    private static final class Memory extends SimpleJavaFileObject {
        private final String text;

        Memory(String name, Kind kind, String text) {
            super(URI.create("memory:///" + name + kind.extension), kind);
            this.text = text;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreErrors) {
            return text;
        }

        @Override
        public OutputStream openOutputStream() {
            return new ByteArrayOutputStream();
        }
    }

    private static final class Discarding extends ForwardingJavaFileManager<JavaFileManager> {
        Discarding(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
            Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new Memory(name, kind, "");
        }
    }

    Compiler() {
        for (int i = 0; i < 8; i++) {
            sources.add(
                new Memory("C" + i, JavaFileObject.Kind.SOURCE, SOURCE.replace("#", "" + i)));
        }
    }

    long compileOnce() {
        if (!javac.getTask(null, files, null, Collections.singleton("-proc:none"), null, sources)
                 .call()) {
            throw new AssertionError("the sources do not compile");
        }
        return 1;
    }
}
