/** What tests/rewriter/hook_all.c makes every method call. It does nothing until there is a log. */
public final class Hooks {
    public static StringBuilder log;
    public static int calls;
    public static int depth;

    private Hooks() {}

    public static void count() {
        if (log != null)
            calls++;
    }

    public static long enter(int id, Object self) {
        if (log == null)
            return 0;
        log.append(self == null ? "( " : "(this ");
        return (1L << 40) + ++depth;
    }

    public static void exit(long token, Object self, Throwable thrown) {
        if (log == null)
            return;
        if (token != (1L << 40) + depth--)
            log.append("UNPAIRED ");
        if (thrown != null)
            log.append(thrown.getMessage()).append(' ');
        log.append(self == null ? ") " : "this) ");
    }

    public static void values(int first, int result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(int first, long result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(int first, float result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(int first, double result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(int first, Object result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(long first, int result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(long first, long result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(long first, float result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(long first, double result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(long first, Object result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(float first, int result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(float first, long result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(float first, float result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(float first, double result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(float first, Object result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(double first, int result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(double first, long result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(double first, float result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(double first, double result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(double first, Object result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(Object first, int result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(Object first, long result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(Object first, float result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(Object first, double result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }

    public static void values(Object first, Object result) {
        if (log != null)
            log.append(first).append('>').append(result).append(' ');
    }
}
