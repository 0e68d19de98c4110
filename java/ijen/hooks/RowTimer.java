package ijen.hooks;

import ijen.standin.Inline;

/**
 * The time in one result's calls of next. Two readings of the clock cost several times as much as a
 * row that is in memory, so where a statement's rows have proved quick, most are not timed and
 * count as the average of a sample.
 *
 * <p>A driver that fetches in next does so at the same rows each time. So a result is sampled only
 * as far as an earlier one got without a slow row, and no further after a slow row of its own, or
 * after a delay that may have been one.
 */
final class RowTimer {
    /** Lazy drivers work in the first call, and most results end at the second. */
    private static final int ALWAYS_TIMED = 2;
    private static final int QUICK_NS = 1_500, SLOW_NS = 5_000, DELAY_NS = 200_000;
    private static final int FIRST_OWED = 1000, MAX_OWED = 1_000_000, REMEMBERED_SAMPLES = 256;

    /** What is known of one statement from one stack. A lost update only delays what it learns. */
    static final class Pace {
        final long key;

        /**
         * How far into a result the calls were quick, and how many must be timed before any is
         * not.
         */
        private long quickCalls, owedCalls = FIRST_OWED;
        private float rowNs;
        private int samples;

        Pace(long key) {
            this.key = key;
        }
    }

    private long key;
    private Pace pace;
    private boolean maySample, wasDelayed;

    /** Calls that are still to go untimed, and how many those were at the last reading. */
    private int toSkip, stretch;
    private long calls, startNs, readNs;

    /** Since the last settlement. */
    private long timedCalls, slowCalls, slowNs, samples, sampledNs;

    void begin(long shape, long caller) {
        key = caller + (int) shape;
        pace = null;
        maySample = wasDelayed = false;
        toSkip = stretch = 0;
        calls = timedCalls = slowCalls = slowNs = samples = sampledNs = 0;
    }

    @Inline
    boolean isSkipping() {
        return toSkip > 0;
    }

    /** Ends a call, if it is untimed. */
    @Inline
    boolean skip() {
        if (!isSkipping())
            return false;
        toSkip--;
        return true;
    }

    void enter() {
        if (!isSkipping())
            startNs = System.nanoTime();
    }

    /** The time of this call and of the untimed ones before it, or 0 while that is to come. */
    long exit(boolean hasRow) {
        if (skip())
            return 0;
        long nowNs = System.nanoTime();
        long ns = nowNs - startNs;
        int random = (int) (nowNs * 0x9e3779b97f4a7c15L >>> 58); // Below 64.
        if (pace != null && ns < SLOW_NS && (stretch > 0 || random < 4))
            sample(ns, System.nanoTime() - nowNs);
        long untimedNs = endStretch(startNs);
        if (pace != null && ns >= SLOW_NS) {
            slowCalls++;
            slowNs += ns;
            distrust();
        }
        timedCalls++;
        readNs = nowNs;
        if (++calls == ALWAYS_TIMED && hasRow) {
            pace = Statements.get().paceOf(key);
            maySample = pace.owedCalls == 0 && pace.rowNs < QUICK_NS;
        }
        if (maySample && hasRow)
            toSkip = stretch = (int) Math.max(Math.min(random, pace.quickCalls - calls), 0);
        return ns + untimedNs;
    }

    /** An untimed call does not have the reading of the clock that a timed one includes. */
    private void sample(long ns, long clockNs) {
        if (clockNs < SLOW_NS) {
            samples++;
            sampledNs += ns - clockNs;
        }
    }

    private long endStretch(long nowNs) {
        int untimed = stretch - toSkip;
        toSkip = stretch = 0;
        if (untimed == 0)
            return 0;
        if (nowNs - readNs > DELAY_NS)
            distrust();
        calls += untimed;
        return Math.max(Math.min((long) (untimed * pace.rowNs), nowNs - readNs), 0);
    }

    private void distrust() {
        if (!wasDelayed)
            pace.quickCalls = calls;
        wasDelayed = true;
        maySample = false;
    }

    /** Passes on what it has learnt, and returns the time of the last untimed calls. */
    long settle() {
        if (pace == null || (timedCalls == 0 && stretch == 0))
            return 0;
        long untimedNs = endStretch(stretch > toSkip ? System.nanoTime() : 0);
        if (!wasDelayed && calls > pace.quickCalls)
            pace.quickCalls = calls;
        // One slow call may be the scheduler's or the collector's doing. Several are the driver's.
        long owed = Math.min(slowNs / (slowCalls > 1 ? 10 : 500), MAX_OWED);
        pace.owedCalls = Math.max(pace.owedCalls - timedCalls, owed);
        if (samples > 0) {
            long all = pace.samples + samples;
            pace.rowNs += (sampledNs - samples * pace.rowNs) / all;
            pace.samples = (int) Math.min(all, REMEMBERED_SAMPLES);
        }
        timedCalls = slowCalls = slowNs = samples = sampledNs = 0;
        return untimedNs;
    }
}
