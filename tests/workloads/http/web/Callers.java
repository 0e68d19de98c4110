package web;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.Map;

/**
 * For /calls/CLIENT/LABEL, has that client ask for the URL in the header `Ask`, as often as `Times`
 * says, with another word each time in place of a star. It answers with the last status or
 * exception.
 */
public final class Callers extends JdkServer {
    private Map<String, Clients.Client> clients;

    @Override
    public int start(String name) throws Exception {
        clients = new Clients().all();
        return super.start(name);
    }

    @Override
    protected void handle(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        Clients.Client client = clients.get(path.split("/")[2]);
        String url = exchange.getRequestHeaders().getFirst("Ask");
        int times = Integer.parseInt(exchange.getRequestHeaders().getFirst("Times"));
        String result = "";
        for (int i = 0; i < times; i++) {
            String next = url.replace("*", "" + (char) ('g' + i / 20) + (char) ('g' + i % 20));
            long slept = Scenes.noted("slept");
            long start = System.nanoTime();
            try {
                result = String.valueOf(client.ask(next));
            } catch (Exception thrown) {
                result = thrown.getClass().getName();
            }
            Scenes.note(path, System.nanoTime() - start);
            Scenes.note("least " + path, Scenes.noted("slept") - slept);
        }
        answer(exchange, 200, result);
    }
}
