package ijen;

/** A piece of work, from {@link Ijen#span} until it is closed on the same thread. */
public final class Span implements AutoCloseable {
    static final Span NONE = new Span(null, 0, 0);

    private final String name;
    private final long request; // 0 for a step.
    private final long startNanos;
    private boolean hasFailed, isClosed;

    private Span(String name, long request, long startNanos) {
        this.name = name;
        this.request = request;
        this.startNanos = startNanos;
    }

    static Span begin(String name) {
        long request = IjenBridge.begin(name);
        if (request == IjenBridge.NOT_RECORDED)
            return NONE;
        return new Span(name, request, request == 0 ? System.nanoTime() : 0);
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
        if (request != 0)
            IjenBridge.endRequest(request, hasFailed);
        else
            IjenBridge.endStep(name, startNanos, hasFailed);
    }
}
