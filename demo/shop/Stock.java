package shop;

final class Stock {
    private int reserved;

    /** Waits for the warehouse with the lock held. */
    synchronized int reserve(int item) throws InterruptedException {
        Thread.sleep(15);
        return ++reserved;
    }
}
