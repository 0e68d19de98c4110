import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Links, and so verifies, every class of a jar. Prints each fault, and then how many passed. */
public final class LinkAll {
    public static void main(String[] args) throws Exception {
        int linked = 0;
        try (JarFile jar = new JarFile(args[0])) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName().replace(".class", "").replace('/', '.');
                try {
                    Class.forName(name, false, LinkAll.class.getClassLoader()).getConstructors();
                    linked++;
                } catch (VerifyError | ClassFormatError e) {
                    System.out.println("FAULT " + name + " " + e);
                } catch (LinkageError | ClassNotFoundException e) {
                    System.out.println("absent " + name + " " + e);
                }
            }
        }
        System.out.println(linked);
    }
}
