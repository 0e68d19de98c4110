package shop;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;

final class Shipping {
    private Shipping() {}

    /** Asks the carrier each time, although its rates never change. */
    static int quote(int port, int parcel) throws IOException {
        URI rates = URI.create("http://127.0.0.1:" + port + "/carrier/" + parcel);
        try (InputStream reply = rates.toURL().openStream()) {
            return reply.readAllBytes().length;
        }
    }

    /** Stands in for the carrier's own service. */
    static int actAsCarrier(int parcel) throws InterruptedException {
        Thread.sleep(40);
        return parcel % 7;
    }
}
