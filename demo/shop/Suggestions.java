package shop;

import java.util.Random;

final class Suggestions {
    private Suggestions() {}

    /** Compares every pair, where sorting would do. */
    static long closest(int customer) {
        long[] tastes = new Random(customer).longs(6000, 0, Long.MAX_VALUE).toArray();
        long closest = Long.MAX_VALUE;
        for (int i = 0; i < tastes.length; i++) {
            for (int j = 0; j < i; j++) {
                closest = Math.min(closest, Math.abs(tastes[i] - tastes[j]));
            }
        }
        return closest;
    }
}
