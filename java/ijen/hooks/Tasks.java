package ijen.hooks;

import ijen.hooks.Tickets.Ticket;
import ijen.standin.Inline;
import ijen.standin.NoInline;
import java.util.concurrent.Delayed;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Carries a request from the thread that submits a task to the one that runs it. The rows are in
 * src/agent/sources/request/tasks.c.
 *
 * <p>A task gets a ticket when it is submitted, and gives it up when it starts. Having a ticket
 * gives it an identity hash, so one look at its header tells that most tasks have none.
 */
public final class Tasks {
    /** Pools that cannot be told apart where their tasks start. */
    private static final int FORK_JOIN = 0, EVENT_LOOPS = 1;

    /** No pool: a loop has such a ticket once it is known to call the hooks. */
    private static final int AWAKE = 2;

    /** In a token, beside the place to go back to. */
    private static final long SWAPPED = Long.MIN_VALUE;

    private static final int ASYNC = 1; // CompletableFuture's mode of firing.
    private static final long STALE_NANOS = 1_000_000_000;
    private static final int FORK_STORM = 4000, SHALLOW_QUEUE = 5;

    /** The bits of an object's header that are within its hash in every JDK. */
    private static final long HASH_BITS = 0x0fff_ffffL << 11;
    private static final boolean HEADER_TELLS = headerTells();

    /** Made by the first request that hands a task over. The agent clears it at the stop. */
    private static Tickets tickets;

    /** Roughly how many subtasks got a ticket. The agent clears it ten times a second. */
    private static int forks;

    /** A request gave Tomcat's pool a task of its own. The agent reads it, and clears it. */
    private static boolean usesTomcat;

    private Tasks() {}

    private static boolean headerTells() {
        Object object = new Object();
        long before = Requests.UNSAFE.getLong(object, 0L);
        int hash = System.identityHashCode(object);
        long after = Requests.UNSAFE.getLong(object, 0L);
        return (before & HASH_BITS) == 0
            && ((int) (after >>> 8 & 0x7fff_ffff) == hash
                || (int) (after >>> 11 & 0x7fff_ffff) == hash);
    }

    /** The header of a locked object holds an address, which says "maybe". */
    @Inline
    private static boolean mayHaveTicket(Object task) {
        return tickets != null && task != null
            && (!HEADER_TELLS || (Requests.UNSAFE.getLong(task, 0L) & HASH_BITS) != 0);
    }

    private static Tickets tickets() {
        Tickets table = tickets;
        if (table != null)
            return table;
        synchronized (Tickets.class) {
            if (tickets == null)
                tickets = new Tickets();
            return tickets;
        }
    }

    private static Ticket first(Object task, int pool, boolean takes) {
        Tickets table = tickets;
        return table != null && mayHaveTicket(task) ? table.first(task, pool, takes) : null;
    }

    /** Null for Netty, whose tasks start in a static method. */
    private static int numberOf(Object pool) {
        return pool == null ? EVENT_LOOPS : System.identityHashCode(pool);
    }

    private static void countWait(Ticket ticket) {
        if (ticket.since != 0)
            Requests.add(
                ticket.request, Requests.QUEUE, Math.max(System.nanoTime() - ticket.since, 0), 1);
    }

    // Pools with a queue of Runnables.

    /** A library's own loops, selectors and sweepers, which any thread at hand may start. */
    private static boolean isMachinery(Object task) {
        String name = task.getClass().getName();
        return name.startsWith("org.apache.tomcat.util.net.")
            || name.startsWith("org.eclipse.jetty.util.thread.")
            || name.startsWith("org.eclipse.jetty.io.")
            || name.startsWith("io.netty.util.internal.ThreadExecutorMap")
            || name.startsWith("io.netty.util.concurrent.SingleThreadEventExecutor")
            || name.startsWith("okhttp3.") && !name.endsWith("$AsyncCall")
            || name.startsWith("java.lang.VirtualThread");
    }

    @Inline
    public static void submit(Object pool, Object task) {
        if (Gate.isOpen() && (Requests.current() != 0 || mayHaveTicket(task)))
            giveTicket(pool, task, 0);
    }

    /** Before 9.0.53 Tomcat's pool is one of the JDK's, which has its own probes. */
    @Inline
    public static void submitToTomcat(Object pool, Object task) {
        if (Gate.isOpen() && !(pool instanceof ThreadPoolExecutor))
            submit(pool, task);
    }

    @Inline
    public static void offerToTomcat(Object task) {
        if (Gate.isOpen() && Requests.current() != 0 && task != null && !isMachinery(task)
            && !task.getClass().getName().startsWith("org.apache.catalina.core.AsyncContextImpl"))
            usesTomcat = true;
    }

    @Inline
    public static void submitToLoop(Object loop, Object task) {
        if (Gate.isOpen() && (Requests.current() != 0 || mayHaveTicket(task)))
            giveLoopTicket(loop, task);
    }

    /** Such a loop runs what takeTask returns. The others call a static method for each task. */
    private static boolean takesTasks(Object loop) {
        String name = loop.getClass().getName();
        return name.endsWith(".DefaultEventExecutor") || name.endsWith(".DefaultEventLoop");
    }

    /** One that was waiting at the attach takes a task unseen, which must not leave a ticket. */
    @NoInline
    private static void giveLoopTicket(Object loop, Object task) {
        if (!takesTasks(loop))
            giveTicket(null, task, 0);
        else if (first(loop, AWAKE, false) != null)
            giveTicket(loop, task, 0);
        else
            tickets().add(loop, AWAKE, 0, 0, true);
    }

    public static void madeLoop(Object loop) {
        if (Gate.isOpen())
            tickets().add(loop, AWAKE, 0, 0, true);
    }

    @Inline
    public static void schedule(Object pool, Object task) {
        if (Gate.isOpen() && Requests.current() != 0)
            giveDelayedTicket(pool, task);
    }

    @NoInline
    private static void giveDelayedTicket(Object pool, Object task) {
        try {
            RunnableScheduledFuture<?> future = (RunnableScheduledFuture<?>) task;
            if (!future.isPeriodic())
                giveTicket(pool, task, Math.max(future.getDelay(TimeUnit.NANOSECONDS), 0));
        } catch (Throwable ignored) {
            // The task goes without its request.
        }
    }

    @Inline
    public static void scheduledOnLoop(Object future, Object task) {
        if (Gate.isOpen() && Requests.current() != 0)
            giveTimerTicket(future, task);
    }

    /** It may pass through the loop's queue before it is due, so this ticket is for `exec`. */
    @NoInline
    private static void giveTimerTicket(Object future, Object task) {
        try {
            if (task.getClass().getName().startsWith("io.netty."))
                return; // Netty's own time limits belong to the channel.
            long due = System.nanoTime() + ((Delayed) future).getDelay(TimeUnit.NANOSECONDS);
            long request = Requests.handOver0(Requests.thread(), true);
            if (request != 0)
                tickets().add(future, FORK_JOIN, request, due, true);
        } catch (Throwable ignored) {
            // The task goes without its request.
        }
    }

    @NoInline
    private static void giveTicket(Object pool, Object task, long delay) {
        try {
            if (task == null || isMachinery(task))
                return;
            long request =
                Requests.current() == 0 ? 0 : Requests.handOver0(Requests.thread(), delay > 0);
            if (request == 0 && !mayHaveTicket(task))
                return;
            long now = System.nanoTime();
            long earliest = tickets().add(task, numberOf(pool), request, now + delay, false);
            // Tasks can be taken out of a queue unseen, and their tickets would then go to others.
            if (earliest != 0 && now - earliest > STALE_NANOS && pool instanceof ThreadPoolExecutor
                && ((ThreadPoolExecutor) pool).getQueue().isEmpty())
                tickets().expire(task, numberOf(pool), now - STALE_NANOS);
        } catch (Throwable ignored) {
            // The task goes without its request.
        }
    }

    @Inline
    public static void reject(Object pool, Object task) {
        Tickets table = tickets;
        if (Gate.isOpen() && table != null && mayHaveTicket(task))
            table.withdraw(task, numberOf(pool), Requests.current());
    }

    @Inline
    public static void submitted(Object pool, Object task, Throwable thrown) {
        if (thrown != null && !(pool instanceof ThreadPoolExecutor))
            reject(pool, task);
    }

    @Inline
    public static void submittedToLoop(Object loop, Object task, Throwable thrown) {
        if (thrown != null)
            reject(takesTasks(loop) ? loop : null, task);
    }

    @Inline
    public static void removed(Object pool, Object task, boolean wasThere) {
        if (Gate.isOpen() && wasThere && mayHaveTicket(task))
            first(task, numberOf(pool), true);
    }

    public static void discardOldest(Object pool) {
        try {
            if (Gate.isOpen() && tickets != null)
                removed(pool, ((ThreadPoolExecutor) pool).getQueue().peek(), true);
        } catch (Throwable ignored) {
            // Its ticket goes stale, and is dropped then.
        }
    }

    /** It may be called again for the same task, by way of `super`. */
    @Inline
    public static void start(Object pool, Object task) {
        if (Gate.isOpen() && mayHaveTicket(task))
            startWithTicket(pool, task);
    }

    /** A worker that is a virtual thread has the request that made the pool start it. */
    @Inline
    public static void startOnWorker(Object pool, Object task) {
        if (Gate.isOpen() && (Requests.place() & Requests.INHERITED) != 0)
            finish();
        start(pool, task);
    }

    /** Between two tasks a thread is in no request, whatever the first has left behind. */
    @Inline
    public static void finish() {
        if (Gate.isOpen() && Requests.place() != 0)
            Requests.swap0(Requests.thread(), 0);
    }

    @Inline
    public static long run(Object pool, Object task) {
        return Gate.isOpen() && mayHaveTicket(task) ? startWithTicket(pool, task) : 0;
    }

    @Inline
    public static long runOnLoop(Object task) {
        return run(null, task);
    }

    @Inline
    public static void ran(long token) {
        if (token != 0)
            Requests.swap0(Requests.thread(), token & ~SWAPPED);
    }

    @NoInline
    private static long startWithTicket(Object pool, Object task) {
        if ((Requests.place() & Requests.FOR_TASK) != 0)
            return 0;
        Ticket ticket = first(task, numberOf(pool), true);
        if (ticket == null)
            return 0;
        if (task.getClass() != FutureTask.class || !((FutureTask<?>) task).isCancelled())
            countWait(ticket);
        return swapTo(ticket.request);
    }

    /** Gives a token for `ran`. */
    static long swapTo(long request) {
        return Requests.swap0(Requests.thread(), request | Requests.FOR_TASK) | SWAPPED;
    }

    // ForkJoinTasks, which the stages of a CompletableFuture are too. They get their tickets when
    // they are made or forked: a change of ForkJoinPool would leave its workers' loops interpreted.

    @Inline
    public static void made(Object task) {
        if (Gate.isOpen() && Requests.hasBegun && Requests.current() != 0)
            madeInRequest(task);
    }

    @NoInline
    private static void madeInRequest(Object task) {
        String name = task.getClass().getName();
        boolean wanted;
        if (!name.startsWith("java.util.concurrent."))
            wanted = !ForkJoinTask.inForkJoinPool() && mayBeStolen();
        else // Not what only passes a result on or repeats, nor what `adapted` sees to.
            wanted = !name.endsWith("$Signaller") && !name.endsWith("$CoCompletion")
                && !name.endsWith("Relay") && !name.endsWith("$AnyOf")
                && !name.endsWith("$ScheduledForkJoinTask")
                && !name.endsWith("$RunnableExecuteAction")
                && !name.endsWith("$AdaptedRunnableAction");
        if (wanted)
            giveOnlyTicket(task, System.nanoTime());
    }

    /** Each wake-up of a virtual thread is such a task. */
    @Inline
    public static void adapted(Object task, Object runnable) {
        if (Gate.isOpen() && Requests.current() != 0 && runnable != null && !isMachinery(runnable))
            giveOnlyTicket(task, System.nanoTime());
    }

    /** A subtask's wait is not the request's, whose thread is at work meanwhile. */
    @Inline
    public static void fork(Object task) {
        if (Gate.isOpen() && Requests.hasBegun && Requests.current() != 0 && mayBeStolen())
            giveOnlyTicket(task, 0);
    }

    /** Thieves take the oldest, so in a storm of tiny tasks those deep in a queue go without. */
    private static boolean mayBeStolen() {
        if (forks >= FORK_STORM)
            return ForkJoinTask.getQueuedTaskCount() < SHALLOW_QUEUE;
        forks++;
        return true;
    }

    @NoInline
    private static void giveOnlyTicket(Object task, long since) {
        try {
            long request = Requests.handOver0(Requests.thread(), false);
            if (request != 0)
                tickets().add(task, FORK_JOIN, request, since, true);
        } catch (Throwable ignored) {
            // The task goes without its request.
        }
    }

    /** One without a ticket stays in the request of the thread that invokes or joins it. */
    @Inline
    public static long exec(Object task) {
        return Gate.isOpen() && mayHaveTicket(task) ? execWithTicket(task, true) : 0;
    }

    /** A stage is tried whenever one of its sources completes, and belongs to who added it. */
    @Inline
    public static long fire(Object stage, int mode) {
        return Gate.isOpen() && mayHaveTicket(stage) ? execWithTicket(stage, mode == ASYNC) : 0;
    }

    @NoInline
    private static long execWithTicket(Object task, boolean isDequeued) {
        Ticket ticket = first(task, FORK_JOIN, isDequeued);
        if (ticket == null)
            return 0;
        if (!isDequeued)
            ticket.since = System.nanoTime(); // It may be handed to its executor now.
        if (Requests.isSame(ticket.request, Requests.current()))
            return 0; // Counted by that one.
        if (isDequeued)
            countWait(ticket);
        return swapTo(ticket.request);
    }

    @Inline
    public static void claimed(Object stage, boolean runsHere) {
        if (Gate.isOpen() && runsHere && mayHaveTicket(stage))
            first(stage, FORK_JOIN, true);
    }

    // Virtual threads. These run while the JVM switches threads, so they take no lock.

    @Inline
    public static void startVirtual(Object thread) {
        if (Gate.isOpen() && Requests.current() != 0)
            bequeath((Thread) thread);
    }

    @NoInline
    private static void bequeath(Thread thread) {
        // The JDK starts its pollers from the first thread that needs them.
        if (thread.getState() == Thread.State.NEW && !thread.getName().contains("Poller"))
            bequeath0(Requests.thread(), Requests.idOf(thread));
    }

    @Inline
    public static void runVirtual(Object thread) {
        if (Gate.isOpen() && Requests.placeOf(Requests.idOf(thread)) != 0)
            arrive0(Requests.idOf(thread));
    }

    @Inline
    public static void endVirtual(Object thread) {
        if (Gate.isOpen() && Requests.placeOf(Requests.idOf(thread)) != 0)
            Requests.swap0(Requests.idOf(thread), 0);
    }

    private static native void bequeath0(long parent, long child);

    private static native void arrive0(long thread);
}
