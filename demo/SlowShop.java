import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Imports a shop's orders over and over, with three everyday mistakes for the profiler to find. */
public final class SlowShop {
    private static final int ORDERS = 3000;

    public static void main(String[] args) {
        long seconds = args.length > 0 ? Long.parseLong(args[0]) : 5;
        List<String> orders = makeOrders();
        long end = System.nanoTime() + seconds * 1_000_000_000L;
        long imported = 0;
        while (System.nanoTime() < end) {
            imported += importOrders(orders);
        }
        System.out.printf("SlowShop: imported %,d orders in %d s%n", imported, seconds);
    }

    private static List<String> makeOrders() {
        Random random = new Random(1);
        List<String> orders = new ArrayList<>();
        for (int i = 0; i < ORDERS; i++) {
            orders.add("customer" + (10_000 + random.nextInt(90_000)) + "@shop.example");
        }
        return orders;
    }

    private static int importOrders(List<String> orders) {
        List<String> customers = new ArrayList<>();
        for (String address : orders) {
            if (isValidAddress(address) && !isKnownCustomer(customers, address)) {
                customers.add(address);
            }
        }
        return writeReceipt(customers).isEmpty() ? 0 : orders.size();
    }

    /** Compiles the same regular expression on every call. */
    private static boolean isValidAddress(String address) {
        return address.matches("[a-z0-9._%+-]+@([a-z0-9-]+\\.)+[a-z]{2,}");
    }

    /** Searches a list where a set belongs. */
    private static boolean isKnownCustomer(List<String> customers, String address) {
        return customers.contains(address);
    }

    /** Copies the whole receipt to add each line. */
    private static String writeReceipt(List<String> customers) {
        String receipt = "";
        for (String customer : customers) {
            receipt += customer + "\n";
        }
        return receipt;
    }
}
