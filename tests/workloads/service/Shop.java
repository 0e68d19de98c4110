import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;
import org.h2.jdbcx.JdbcConnectionPool;

/**
 * A web service on Tomcat and H2 that uses a little of everything: SQL, a lock, a log, and an
 * exception in one request of twenty. Its arguments are a folder and, optionally, how many queries
 * a request makes and how many lines it formats besides. It prints its port, and then answers lines
 * as Pace does.
 */
@SuppressWarnings("serial")
public final class Shop extends HttpServlet {
    private static final AtomicLong SERVED = new AtomicLong();
    private static final int ORDERS = 2000;

    private final JdbcConnectionPool pool =
        JdbcConnectionPool.create("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1", "", "");
    private final Map<Integer, String> lastSeen = new HashMap<>();
    private final OutputStream log = new FileOutputStream("/dev/null");
    private final int queries, lines;

    private Shop(int queries, int lines) throws IOException, SQLException {
        this.queries = queries;
        this.lines = lines;
        pool.setMaxConnections(64);
        try (Connection connection = pool.getConnection();
             Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE item AS SELECT MOD(x, " + ORDERS + ") AS basket, "
                + "'item ' || x AS name, x * 7 AS price FROM SYSTEM_RANGE(1, 40000)");
            statement.execute("CREATE INDEX ON item(basket)");
        }
    }

    private String describe(int order) throws SQLException {
        StringBuilder json = new StringBuilder("[");
        try (Connection connection = pool.getConnection();
             PreparedStatement query = connection.prepareStatement(
                 "SELECT name, price FROM item WHERE basket = ? ORDER BY name")) {
            for (int i = 0; i < queries; i++) {
                query.setInt(1, (order + i) % ORDERS);
                for (ResultSet rows = query.executeQuery(); rows.next();) {
                    json.append(String.format(
                        "{\"name\": \"%s\", \"price\": %d},", rows.getString(1), rows.getLong(2)));
                }
            }
        }
        int digest = 0;
        for (int i = 0; i < lines; i++) {
            digest += String.format("line %d of order %d", i, order).hashCode();
        }
        return json.append(digest).append(']').toString();
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
        int order = ThreadLocalRandom.current().nextInt(ORDERS);
        try {
            String json = describe(Integer.parseInt(order % 20 == 0 ? "none" : "" + order));
            synchronized (lastSeen) {
                lastSeen.put(order, json);
            }
            response.getWriter().write(json);
        } catch (NumberFormatException | SQLException failure) {
            response.setStatus(HttpServletResponse.SC_NOT_FOUND);
        }
        log.write((request.getRequestURI() + " " + order + "\n").getBytes(StandardCharsets.UTF_8));
        SERVED.incrementAndGet();
    }

    public static void main(String[] arguments)
        throws IOException, LifecycleException, SQLException {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(arguments[0]);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.addContext("", null);
        int queries = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1;
        int lines = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 0;
        tomcat.addServlet("", "shop", new Shop(queries, lines)).addMapping("/*");
        tomcat.start();
        System.out.println("ready " + tomcat.getConnector().getLocalPort());
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null) {
            System.out.println("pace " + SERVED.get() + " " + System.nanoTime() + " 0");
        }
        System.exit(0);
    }
}
