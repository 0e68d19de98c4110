package shop;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLException;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.startup.Tomcat;

/**
 * A small shop on Tomcat and H2. Each endpoint but the product page has one everyday mistake, which
 * a comment owns up to. It serves its own {@link Customers} for a number of rounds, and exits.
 */
@SuppressWarnings("serial")
public final class Shop extends HttpServlet {
    private final ItemDao items = new ItemDao();
    private final Stock stock = new Stock();
    private final Carts carts = new Carts();

    private Shop() throws SQLException {}

    private Object answer(String page, int id, int port)
        throws IOException, InterruptedException, SQLException {
        switch (page) {
            case "products":
                return items.name(id);
            case "orders":
                return items.total(id, 200, 1);
            case "reports":
                return items.total(id, 2000, 2000);
            case "search":
                return items.search("" + id);
            case "exports":
                return items.export(id);
            case "shipping":
                return Shipping.quote(port, id);
            case "carrier":
                return Shipping.actAsCarrier(id);
            case "checkout":
                return stock.reserve(id);
            case "newsletter":
                return Addresses.countValid(id);
            case "suggestions":
                return Suggestions.closest(id);
            case "carts":
                return carts.open(id);
            default:
                return null;
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
        String[] path = request.getRequestURI().split("/");
        try {
            Object answer = answer(path[1], Integer.parseInt(path[2]), request.getLocalPort());
            response.getWriter().println(answer);
        } catch (InterruptedException | SQLException failure) {
            throw new IOException(failure);
        }
    }

    /** Takes a folder for Tomcat's files, and the number of rounds. */
    public static void main(String[] arguments) throws Exception {
        Logger.getLogger("").setLevel(Level.SEVERE);
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(arguments[0]);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.addContext("", null);
        tomcat.addServlet("", "shop", new Shop()).addMapping("/*");
        tomcat.start();
        try {
            int rounds = Integer.parseInt(arguments[1]);
            int served = Customers.visit(tomcat.getConnector().getLocalPort(), rounds);
            System.out.printf("The shop served %,d requests.%n", served);
        } finally {
            tomcat.stop();
        }
    }
}
