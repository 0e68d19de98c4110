package ijen.hooks;

import java.util.Locale;

/** Times look-ups. A context hands one on to others, and only the first counts. */
public final class Jndi {
    private static final Outermost LOOKUP = new Outermost();

    private Jndi() {}

    public static long begin() {
        return Gate.isOpen() ? LOOKUP.enter() : 0;
    }

    public static void end(long start, Object name, Throwable thrown) {
        if (start == 0)
            return;
        try {
            long end = System.nanoTime();
            LOOKUP.leave();
            lookedUp0(withoutSecrets(String.valueOf(name)), start, end, thrown != null);
        } catch (Throwable ignored) {
        }
    }

    /** A URL loses its user, its password and its parameters, even where they are not escaped. */
    private static String withoutSecrets(String name) {
        int colon = name.indexOf(':');
        if (colon < 0)
            return name;
        int start = name.contains("://") ? name.indexOf("://") + 3 : colon + 1;
        if (name.startsWith("//")) // As RMI allows.
            start = 2;
        int end = 0;
        while (end < name.length() && "?;#".indexOf(name.charAt(end)) < 0) end++;
        int host = name.lastIndexOf('@') + 1;
        if (end < start || (host > 0 && host < start))
            return "(hidden)";
        String rest = host > end ? null : name.substring(Math.max(start, host), end);
        boolean isSafe = rest != null && !rest.toLowerCase(Locale.ROOT).contains("password=");
        return name.substring(0, start).concat(isSafe ? rest : "(hidden)");
    }

    private static native void lookedUp0(String name, long start, long end, boolean failed);
}
