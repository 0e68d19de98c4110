package ijen;

/** A piece of work, from {@link Ijen#span} until it is closed. */
public final class Span implements AutoCloseable {
    static final Span NONE = new Span(null, 0, null, 0);

    private final String name;
    private final long token;
    private final Thread opener; // Null for a step.
    private final long startNanos;
    private boolean hasFailed, isClosed;

    private Span(String name, long token, Thread opener, long startNanos) {
        this.name = name;
        this.token = token;
        this.opener = opener;
        this.startNanos = startNanos;
    }

    static Span begin(String name) {
        long token = IjenBridge.begin(name);
        if (token == IjenBridge.NOT_RECORDED)
            return NONE;
        return (token & IjenBridge.STEP) != 0 ? new Span(name, token, null, System.nanoTime())
                                              : new Span(name, token, Thread.currentThread(), 0);
    }

    /** Makes it end as failed. */
    public void fail() {
        if (this != NONE)
            hasFailed = true;
    }

    /** Ends it. Only the first call counts. */
    @Override
    public void close() {
        if (this != NONE)
            end();
    }

    private void end() {
        if (isClosed)
            return;
        isClosed = true;
        if (opener == null)
            IjenBridge.endStep(token, name, startNanos, hasFailed);
        else
            IjenBridge.endRequest(
                token, opener == Thread.currentThread() ? 0 : opener.getId(), hasFailed);
    }
}
