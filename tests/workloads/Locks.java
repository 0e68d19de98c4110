import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * Waits for locks, and times those waits itself. Each line of input is a scene to play, which is
 * answered with "done WAITS NANOSECONDS". The names of a scene's threads start with its line. KIND
 * is one of those in {@link #guard}.
 *
 * <pre>
 * convoy KIND ROUNDS       Three threads queue up behind one that holds the lock for 20 ms.
 * flood KIND ROUNDS        One thread waits for another, very briefly.
 * fight KIND ROUNDS        Four threads take the lock as fast as they can.
 * relay KIND ROUNDS        On one core, two threads hand the lock to each other.
 * inlined ROUNDS           A method holds two monitors in turn, in callees that are inlined.
 * stick KIND busy|asleep   A thread waits for one that keeps the lock until "free".
 * timeout busy|asleep      A thread gives up waiting for such a keeper, three times.
 * deadlock KIND KIND       Two threads take a lock of each kind, in opposite orders.
 * idle                     Threads wait for work, a latch and a condition.
 * </pre>
 */
public final class Locks {
    static final AtomicLong WAITS = new AtomicLong();
    static final AtomicLong WAITED = new AtomicLong();
    static final List<Thread> STUCK = new ArrayList<>();
    static volatile boolean isFreed;
    static int mutexesUsed;
    static volatile String scene;

    static native boolean lockMutex(int which);
    static native boolean unlockMutex(int which);
    static native boolean lockShared(boolean writes);
    static native boolean unlockShared();

    interface Job {
        void run() throws Exception;
    }

    /** The two methods do the same. Their names tell the roles apart in a profile. */
    interface Guard {
        void hog(Job job) throws Exception;
        void visit(Job job) throws Exception;
    }

    static final class Monitor implements Guard {
        public synchronized void hog(Job job) throws Exception {
            job.run();
        }

        public void visit(Job job) throws Exception {
            synchronized (this) {
                job.run();
            }
        }
    }

    static final class Concurrent implements Guard {
        final Lock hogs;
        final Lock visitors;

        Concurrent(Lock hogs, Lock visitors) {
            this.hogs = hogs;
            this.visitors = visitors;
        }

        public void hog(Job job) throws Exception {
            hogs.lock();
            job.run();
            hogs.unlock();
        }

        public void visit(Job job) throws Exception {
            visitors.lock();
            job.run();
            visitors.unlock();
        }
    }

    static final class Permit implements Guard {
        final Semaphore semaphore = new Semaphore(1);

        public void hog(Job job) throws Exception {
            semaphore.acquire();
            job.run();
            semaphore.release();
        }

        public void visit(Job job) throws Exception {
            semaphore.acquire();
            job.run();
            semaphore.release();
        }
    }

    static final class Native implements Guard {
        final int mutex; // Or -1 for the read-write lock.

        Native(int mutex) {
            System.loadLibrary("locks");
            this.mutex = mutex;
        }

        public void hog(Job job) throws Exception {
            check(mutex < 0 ? lockShared(true) : lockMutex(mutex));
            job.run();
            check(mutex < 0 ? unlockShared() : unlockMutex(mutex));
        }

        public void visit(Job job) throws Exception {
            check(mutex < 0 ? lockShared(false) : lockMutex(mutex));
            job.run();
            check(mutex < 0 ? unlockShared() : unlockMutex(mutex));
        }
    }

    static void check(boolean succeeded) {
        if (!succeeded) {
            throw new IllegalStateException("the C library refused");
        }
    }

    static Guard guard(String kind, boolean isForGood) {
        Lock lock = kind.equals("stamped") ? new StampedLock().asWriteLock() : new ReentrantLock();
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        switch (kind) {
            case "monitor":
                return new Monitor();
            case "reentrant":
            case "stamped":
                return new Concurrent(lock, lock);
            case "readwrite":
                return new Concurrent(shared.writeLock(), shared.readLock());
            case "semaphore":
                return new Permit();
            case "mutex":
                return new Native(isForGood ? ++mutexesUsed : 0);
            case "rwlock":
                return new Native(-1);
            default:
                throw new IllegalArgumentException(kind);
        }
    }

    static Thread start(String name, Job job) {
        Thread thread = new Thread(() -> {
            try {
                job.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, scene + "/" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
        threads.clear();
    }

    static void spin(long nanos) {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end;) {
            continue;
        }
    }

    static void timedVisit(Guard guard) throws Exception {
        long[] entered = {0};
        Job job = () -> entered[0] = System.nanoTime();
        long start = System.nanoTime();
        guard.visit(job);
        WAITED.addAndGet(entered[0] - start);
        WAITS.incrementAndGet();
    }

    /** In each round the hog keeps the lock until all the visitors have come, and then some. */
    static void rounds(Guard guard, int rounds, int visitors, Job hold) throws Exception {
        AtomicInteger round = new AtomicInteger();
        AtomicInteger come = new AtomicInteger();
        AtomicInteger gone = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < visitors; i++) {
            threads.add(start("visitor-" + i, () -> {
                for (int at = 1; at <= rounds; at++) {
                    while (round.get() < at) {
                        LockSupport.park();
                    }
                    come.incrementAndGet();
                    timedVisit(guard);
                    gone.incrementAndGet();
                }
            }));
        }
        Thread[] sleepers = threads.toArray(new Thread[0]);
        threads.add(start("hog", () -> {
            for (int at = 1; at <= rounds; at++) {
                guard.hog(() -> {
                    int wanted = round.incrementAndGet() * visitors;
                    for (Thread sleeper : sleepers) {
                        LockSupport.unpark(sleeper);
                    }
                    while (come.get() < wanted) {
                        LockSupport.parkNanos(1000);
                    }
                    hold.run();
                });
                while (gone.get() < at * visitors) {
                    LockSupport.parkNanos(1000);
                }
            }
        }));
        join(threads);
    }

    /** Its number of waits is the JVM's, which knows those for monitors. */
    static void fight(Guard guard, int rounds) throws Exception {
        List<Thread> threads = new ArrayList<>();
        ManagementFactory.getThreadMXBean();
        for (int i = 0; i < 4; i++) {
            threads.add(start("fighter-" + i, () -> {
                long waited = 0;
                long[] entered = {0};
                Job job = () -> {
                    entered[0] = System.nanoTime();
                    spin(20_000);
                };
                for (int at = 0; at < rounds; at++) {
                    long start = System.nanoTime();
                    guard.visit(job);
                    waited += entered[0] - start;
                    spin(5_000);
                }
                WAITED.addAndGet(waited);
                @SuppressWarnings("deprecation") long id = Thread.currentThread().getId();
                WAITS.addAndGet(
                    ManagementFactory.getThreadMXBean().getThreadInfo(id).getBlockedCount());
            }));
        }
        join(threads);
    }

    static void relay(Guard guard, int rounds) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            threads.add(start("runner-" + i, () -> {
                for (int at = 0; at < rounds; at += 2) {
                    guard.visit(Thread::yield);
                    Thread.yield();
                }
            }));
        }
        join(threads);
    }

    static final class Inlined {
        final int[] array = {0};
        volatile boolean isDone;

        void holdArray(long nanos) {
            synchronized (array) {
                LockSupport.parkNanos(nanos);
            }
        }

        synchronized void holdThis(long nanos) {
            LockSupport.parkNanos(nanos);
        }

        void holdBoth(long nanos) {
            holdArray(nanos);
            LockSupport.parkNanos(nanos);
            holdThis(nanos);
            LockSupport.parkNanos(nanos);
        }

        void pester(Object lock) {
            while (!isDone) {
                synchronized (lock) {
                    array[0]++;
                }
                LockSupport.parkNanos(1000);
            }
        }

        void play(int rounds) throws InterruptedException {
            for (int i = 0; i < 20_000; i++) {
                holdBoth(i % 2000 == 0 ? 1 : 0);
            }
            List<Thread> threads = new ArrayList<>();
            threads.add(start("pest-0", () -> pester(array)));
            threads.add(start("pest-1", () -> pester(this)));
            for (int i = 0; i < rounds; i++) {
                holdBoth(200_000);
            }
            isDone = true;
            join(threads);
        }
    }

    static void keepBusy() {
        while (!isFreed) {
            continue;
        }
    }

    static void keepAsleep() throws InterruptedException {
        while (!isFreed) {
            Thread.sleep(50);
        }
    }

    static void awaitBlocked(Thread thread) throws InterruptedException {
        while (!Arrays.toString(thread.getStackTrace()).contains(".visit(")) {
            Thread.sleep(1);
        }
        // A wait for a native lock does not show in the state, but in the time that is not used.
        for (long used = -1, now = 0; used != now; Thread.sleep(20)) {
            @SuppressWarnings("deprecation") long id = thread.getId();
            used = now;
            now = ManagementFactory.getThreadMXBean().getThreadCpuTime(id);
        }
    }

    static void keep(Guard guard, boolean isBusy) throws InterruptedException {
        CountDownLatch held = new CountDownLatch(1);
        isFreed = false;
        STUCK.add(start("keeper", () -> guard.hog(() -> {
            held.countDown();
            if (isBusy) {
                keepBusy();
            }
            keepAsleep();
        })));
        held.await();
    }

    static void timeOut(boolean isBusy) throws InterruptedException {
        Lock lock = new ReentrantLock();
        keep(new Concurrent(lock, lock), isBusy);
        start("hasty", () -> {
            for (int i = 0; i < 3; i++) {
                lock.tryLock(30, TimeUnit.MILLISECONDS);
            }
        }).join();
    }

    static void stick(String kind, boolean isBusy) throws Exception {
        Guard guard = guard(kind, false);
        keep(guard, isBusy);
        Thread visitor = start("stuck", () -> guard.visit(() -> {}));
        STUCK.add(visitor);
        awaitBlocked(visitor);
    }

    static void deadlock(String firstKind, String secondKind) throws Exception {
        Guard[] guards = {guard(firstKind, true), guard(secondKind, true)};
        CyclicBarrier both = new CyclicBarrier(3);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            Guard own = guards[i];
            Guard other = guards[1 - i];
            threads.add(start("dead-" + i, () -> own.hog(() -> {
                both.await();
                other.visit(() -> {});
            })));
        }
        both.await();
        for (Thread thread : threads) {
            awaitBlocked(thread);
        }
    }

    static void idle() throws Exception {
        Executors
            .newSingleThreadExecutor(job -> {
                Thread thread = new Thread(job, "idle-pool");
                thread.setDaemon(true);
                return thread;
            })
            .execute(() -> {});
        ReentrantLock lock = new ReentrantLock();
        start("idle-waiter", () -> {
            new CountDownLatch(1).await(30, TimeUnit.MILLISECONDS);
            lock.lock();
            lock.newCondition().await(30, TimeUnit.MILLISECONDS);
            synchronized (lock) {
                lock.wait(30);
            }
        }).join();
    }

    static void play(String[] words) throws Exception {
        String last = words[words.length - 1];
        int rounds = last.matches("[0-9]+") ? Integer.parseInt(last) : 0;
        if (words[0].equals("convoy")) {
            rounds(guard(words[1], false), rounds, 3, () -> Thread.sleep(20));
        } else if (words[0].equals("flood")) {
            rounds(guard(words[1], false), rounds, 1, () -> LockSupport.parkNanos(100_000));
        } else if (words[0].equals("fight")) {
            fight(guard(words[1], false), rounds);
        } else if (words[0].equals("relay")) {
            relay(guard(words[1], false), rounds);
        } else if (words[0].equals("inlined")) {
            new Inlined().play(rounds);
        } else if (words[0].equals("stick")) {
            stick(words[1], words[2].equals("busy"));
        } else if (words[0].equals("timeout")) {
            timeOut(words[1].equals("busy"));
        } else if (words[0].equals("free")) {
            isFreed = true;
            join(STUCK);
        } else if (words[0].equals("deadlock")) {
            deadlock(words[1], words[2]);
        } else {
            idle();
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null;) {
            scene = line.replace(' ', '-');
            play(line.split(" "));
            System.out.println("done " + WAITS.getAndSet(0) + " " + WAITED.getAndSet(0));
        }
    }
}
