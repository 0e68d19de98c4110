import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Runs a method of Checkout for each line "METHOD [ARGUMENT]", and answers with a line. It does not
 * touch ijen.jar until the first. "elsewhere METHOD" uses a loader with a copy of the jar's
 * classes, and "redeploy" drops that for another. It answers whether the old one was collected.
 */
public final class Till {
    private Till() {}

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.submit(() -> {}).get();
        String[] paths = System.getProperty("java.class.path").split(":");
        URL[] urls = new URL[paths.length];
        for (int i = 0; i < urls.length; i++) urls[i] = Paths.get(paths[i]).toUri().toURL();
        ClassLoader elsewhere = new URLClassLoader(urls, null);
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = in.readLine()) != null && !line.equals("quit");) {
            if (line.equals("redeploy")) {
                WeakReference<ClassLoader> old = new WeakReference<>(elsewhere);
                elsewhere = new URLClassLoader(urls, null);
                for (int i = 0; i < 5 && old.get() != null; i++) System.gc();
                System.out.println("= " + (old.get() == null ? "ok" : "leaked"));
                continue;
            }
            boolean isElsewhere = line.startsWith("elsewhere ");
            call(isElsewhere ? elsewhere : Till.class.getClassLoader(),
                line.replaceFirst("^elsewhere ", "").split(" ", 2), pool);
        }
        pool.shutdown();
    }

    private static void call(ClassLoader loader, String[] words, ExecutorService pool)
        throws Exception {
        Class<?> type = loader.loadClass("Checkout");
        Object checkout = type.getConstructor(ExecutorService.class).newInstance(pool);
        try {
            Object result = words.length == 1
                ? type.getMethod(words[0]).invoke(checkout)
                : type.getMethod(words[0], String.class).invoke(checkout, words[1]);
            System.out.println("= " + (result != null ? result : "ok"));
        } catch (InvocationTargetException e) {
            System.out.println("= " + e.getCause());
        }
    }
}
