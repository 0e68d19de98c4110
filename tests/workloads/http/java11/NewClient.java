package java11;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Map;
import web.Clients;

/** java.net.http, for web.Clients. */
public final class NewClient {
    private static final HttpClient CLIENT = HttpClient.newBuilder()
                                                 .version(HttpClient.Version.HTTP_1_1)
                                                 .followRedirects(HttpClient.Redirect.NORMAL)
                                                 .build();

    private NewClient() {}

    public static void addTo(Map<String, Clients.Client> all) {
        all.put("send", NewClient::send);
        all.put("sendAsync", NewClient::sendAsync);
    }

    private static int send(String url) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
        return CLIENT.send(request, BodyHandlers.ofString()).statusCode();
    }

    private static int sendAsync(String url) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
        return CLIENT.sendAsync(request, BodyHandlers.ofString()).get().statusCode();
    }
}
