package web;

import com.sun.net.httpserver.Filter;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;

public class JdkServer extends Filter implements Main.Server {
    @Override
    public int start(String name) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/" + name + "/", this::handle).getFilters().add(this);
        server.setExecutor(Executors.newFixedThreadPool(4));
        server.start();
        return server.getAddress().getPort();
    }

    @Override
    public void doFilter(HttpExchange exchange, Chain chain) throws IOException {
        chain.doFilter(exchange);
    }

    @Override
    public String description() {
        return "passes all";
    }

    protected void handle(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        exchange.getResponseHeaders().add("Location", "/jdk/arrived");
        if (Scenes.isForLater(path))
            Scenes.WORKERS.submit(() -> answer(exchange, Scenes.play(path), path));
        else
            answer(exchange, Scenes.play(path), path);
    }

    static Void answer(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = text.getBytes(StandardCharsets.UTF_8);
        exchange.getRequestBody().close(); // Or JDK 8 may drop the connection.
        try {
            exchange.sendResponseHeaders(status, status == 404 ? -1 : body.length);
            if (status != 404)
                exchange.getResponseBody().write(body);
        } finally {
            exchange.close();
        }
        return null;
    }
}
