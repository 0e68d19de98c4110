package shop;

import java.util.ArrayList;
import java.util.List;

final class Carts {
    private final List<byte[]> carts = new ArrayList<>();

    /** Nothing ever removes a cart. */
    int open(int customer) {
        byte[] cart = new byte[200_000];
        synchronized (carts) {
            carts.add(cart);
            return carts.size();
        }
    }
}
