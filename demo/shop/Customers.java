package shop;

import java.io.InputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** In each round, four customers at once ask for each page, and ten times for a product. */
final class Customers {
    private static final int AT_ONCE = 4;
    private static final List<String> PAGES = List.of("products", "orders", "reports", "search",
        "exports", "shipping", "checkout", "newsletter", "suggestions", "carts");

    private Customers() {}

    static int visit(int port, int rounds) throws Exception {
        ExecutorService customers = Executors.newFixedThreadPool(AT_ONCE);
        int served = 0;
        try {
            for (int round = 0; round < rounds; round++) {
                for (String page : PAGES) {
                    List<Callable<Integer>> requests = new ArrayList<>();
                    for (int i = 0; i < AT_ONCE * (page.equals("products") ? 10 : 1); i++) {
                        String url =
                            "http://127.0.0.1:" + port + "/" + page + "/" + served++ % 5000;
                        requests.add(() -> fetch(url));
                    }
                    for (Future<Integer> reply : customers.invokeAll(requests)) {
                        reply.get();
                    }
                }
            }
        } finally {
            customers.shutdown();
        }
        return served;
    }

    private static int fetch(String url) throws Exception {
        try (InputStream reply = URI.create(url).toURL().openStream()) {
            return reply.readAllBytes().length;
        }
    }
}
