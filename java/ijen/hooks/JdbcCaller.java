package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;

/** One thread's JDBC call, from its entry hook to its exit hook. It keeps no driver's object. */
final class JdbcCaller {
    /** What is done as a call begins. */
    static final int NOTHING = 0, TIME = 1, LOOK_UP = 2, CLEAR_BATCH = 3, CLOSE_STATEMENT = 4,
                     CLOSE_RESULT = 5, CLOSE_CONNECTION = 6, CONNECT = 7;

    /** What has happened as it ends. */
    static final int PREPARED = 0, EXECUTED = 1, EXECUTED_PREPARED = 2, ADDED = 3,
                     EXECUTED_BATCH = 4, GOT_RESULT = 5, COMMITTED = 6, ROLLED_BACK = 7,
                     GOT_MORE = 8;

    private static final ThreadLocal<JdbcCaller> ALL = new ThreadLocal<>();

    /** By thread id. Every row asks, and a ThreadLocal is too much code to be inlined for each. */
    private static final JdbcCaller[] RECENT = new JdbcCaller[1024];

    private final long thread = Requests.thread();

    /** Whether it is within a call, and within getConnection, which a lazy wrapper may nest. */
    boolean isBusy, isConnecting;

    private final Cursors cursors = new Cursors();
    private long startNs, connectingSinceNs;
    private Cursors.Cursor cursor;
    private Statements.Open open;

    /** The statement's text is unknown, and may be found in one that it wraps. */
    private boolean seeksText;

    /**
     * For the agent's thread. A class whose initialiser ran out of stack on one of the
     * application's would be broken for good, and some of these are the JDK's.
     */
    static void initialiseClasses() {
        Statements known = Statements.get();
        known.findOrAdd(ALL);
        known.remove(ALL);
        Drivers.ALL.get(Object.class);
    }

    @Inline
    private static JdbcCaller current() {
        long thread = Requests.thread();
        JdbcCaller caller = RECENT[(int) thread & RECENT.length - 1];
        return caller != null && caller.thread == thread ? caller : lookUp();
    }

    @NoInline
    private static JdbcCaller lookUp() {
        JdbcCaller caller = ALL.get();
        if (caller == null)
            ALL.set(caller = new JdbcCaller());
        return RECENT[(int) caller.thread & RECENT.length - 1] = caller;
    }

    /** Null unless the exit hook is needed. */
    @NoInline
    static JdbcCaller begin(int step, Object target) throws Throwable {
        JdbcCaller caller = current();
        if (caller.isConnecting)
            return null;
        if (step == CONNECT) {
            caller.connectingSinceNs = System.nanoTime();
            caller.isConnecting = true;
            return caller;
        }
        if (caller.isBusy) {
            if (step == LOOK_UP && caller.seeksText)
                caller.seekText(target);
            return null;
        }
        caller.seeksText = false;
        caller.beginOutermost(step, target);
        caller.isBusy = true;
        return caller;
    }

    private void beginOutermost(int step, Object target) throws Throwable {
        switch (step) {
            case LOOK_UP:
                open = Statements.get().findOrAdd(target);
                seeksText = open.shape == 0 && open.batchShape == 0;
                if (seeksText)
                    seekText(target);
                break;
            case CLEAR_BATCH:
                Statements.get().findOrAdd(target).batchShape = 0;
                break;
            case CLOSE_STATEMENT:
                if (!cursors.closeStatement(target)) // An object's first identity hash is slow.
                    Statements.get().remove(target);
                break;
            case CLOSE_RESULT:
                cursors.closeResult(target);
                break;
            case CLOSE_CONNECTION:
                cursors.flushAll();
                break;
            default:
                break;
        }
        if (step == TIME || step == LOOK_UP)
            startNs = System.nanoTime();
    }

    /**
     * The application may have wrapped a statement after preparing it. Otherwise the innermost that
     * has a text is the driver's.
     */
    private void seekText(Object statement) throws Throwable {
        Statements.Open wrapped = Statements.get().find(statement);
        if (wrapped != null && wrapped != open && wrapped.shape > Statements.UNKNOWN) {
            open.shape = wrapped.shape;
            open.preparingNs = wrapped.preparingNs;
            open.preparedFor = wrapped.preparedFor;
            wrapped.preparingNs = 0;
            seeksText = false;
            return;
        }
        String text = Drivers.ALL.textOf(statement);
        if (text != null)
            open.shape = Statements.get().shapeOf(text);
    }

    @NoInline
    void end(int step, Object statement, String text, Object result, boolean failed) {
        if (!Gate.isOpen())
            return;
        if (step == GOT_RESULT) {
            if (result != null)
                cursors.nameResult(statement, result);
            return;
        }
        Statements known = Statements.get();
        if (step == ADDED) {
            Statements.Open batch = known.findOrAdd(statement);
            if (!failed)
                batch.batchShape = Statements.join(batch.batchShape, known.shapeOf(text));
            return;
        }
        long endNs = System.nanoTime();
        if (step == GOT_MORE) {
            cursors.addWait(statement, endNs - startNs, failed);
            return;
        }
        long request = Requests.current();
        if (step == PREPARED && result != null) {
            Statements.Open prepared = known.findOrAdd(result);
            prepared.shape = known.shapeOf(text);
            prepared.preparingNs = endNs - startNs;
            prepared.preparedFor = request;
            return;
        }
        long shape = step == COMMITTED             ? Statements.COMMIT
            : step == ROLLED_BACK                  ? Statements.ROLLBACK
            : step == PREPARED || step == EXECUTED ? known.shapeOf(text)
                                                   : takeShape(step == EXECUTED_BATCH, request);
        int batched = result instanceof int[] ? ((int[]) result).length
            : result instanceof long[]        ? ((long[]) result).length
                                              : 0;
        long stack = Statements.called0(request, shape, startNs, endNs, batched, failed, false);
        if (!failed && (step == EXECUTED || step == EXECUTED_PREPARED))
            cursors.begin(statement, step == EXECUTED ? null : open, result, request, shape, stack,
                startNs, endNs);
    }

    /** The first execution also has the time of preparing, where some drivers do most work. */
    private long takeShape(boolean isBatch, long request) {
        Statements.Open statement = open;
        if (Requests.isSame(statement.preparedFor, request))
            startNs -= statement.preparingNs;
        statement.preparingNs = 0;
        if (statement.shape == 0)
            statement.shape = Statements.UNKNOWN;
        if (!isBatch || statement.batchShape == 0)
            return statement.shape;
        long shape = statement.batchShape;
        statement.batchShape = 0;
        return shape;
    }

    /** A Driver answers null to another's URL. */
    @NoInline
    void connected(Object source, Object connection, boolean failed) {
        if (!Gate.isOpen() || (connection == null && !failed))
            return;
        long endNs = System.nanoTime();
        long shape = Statements.get().shapeOf(source.getClass().getName());
        Statements.called0(Requests.current(), shape, connectingSinceNs, endNs, 0, failed, true);
        startNs += endNs - connectingSinceNs;
    }

    /** A row that is not timed makes no call, here or in fetched. */
    @Inline
    static JdbcCaller fetch(Object result) {
        JdbcCaller caller = current();
        if (caller.isBusy || caller.isConnecting)
            return null;
        Cursors.Cursor last = caller.cursor;
        if ((last == null || !last.isSkipping(result)) && !caller.beginRow(result))
            return null;
        caller.seeksText = false;
        caller.isBusy = true;
        return caller;
    }

    @NoInline
    private boolean beginRow(Object result) {
        Cursors.Cursor found = cursors.find(result);
        if (found == null)
            return false;
        if (cursor != found)
            cursor = found;
        found.timer.enter();
        return true;
    }

    @Inline
    void fetched(boolean hasRow, boolean failed) {
        if (!hasRow || !cursor.addUntimedRow())
            endRow(hasRow, failed);
    }

    @NoInline
    private void endRow(boolean hasRow, boolean failed) {
        if (Gate.isOpen())
            cursor.add(hasRow, cursor.timer.exit(hasRow), failed);
    }
}
