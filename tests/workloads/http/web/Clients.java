package web;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import org.apache.hc.client5.http.async.methods.SimpleRequestBuilder;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.core5.http.io.support.ClassicRequestBuilder;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;

/** Each way to ask for a URL's status. The methods' names are the sites that tests expect. */
public final class Clients {
    public interface Client {
        int ask(String url) throws Exception;
    }

    private final CloseableHttpClient apache4 =
        HttpClients.custom().disableAutomaticRetries().build();
    private final org.apache.hc.client5.http.impl.classic.CloseableHttpClient apache5 =
        org.apache.hc.client5.http.impl.classic.HttpClients.custom()
            .disableAutomaticRetries()
            .build();
    private final CloseableHttpAsyncClient apache5Async =
        HttpAsyncClients.custom().disableAutomaticRetries().build();
    final OkHttpClient okHttp = new OkHttpClient();
    private final OkHttpClient layered =
        okHttp.newBuilder()
            .addInterceptor(chain
                -> new Response.Builder()
                       .request(chain.request())
                       .protocol(Protocol.HTTP_1_1)
                       .code(connection(chain.request().url().toString()))
                       .message("")
                       .body(ResponseBody.create(null, ""))
                       .build())
            .build();

    Map<String, Client> all() throws Exception {
        apache5Async.start();
        okHttp.dispatcher().setMaxRequests(1);
        Map<String, Client> all = new HashMap<>();
        all.put("connection", this::connection);
        all.put("upload", this::upload);
        all.put("apache4", this::apache4);
        all.put("apache5", this::apache5);
        all.put("apache5Async", this::apache5Async);
        all.put("okHttp", this::okHttp);
        all.put("okHttpAsync", this::okHttpAsync);
        all.put("layered", this::layered);
        if (!System.getProperty("java.version").startsWith("1."))
            Class.forName("java11.NewClient").getMethod("addTo", Map.class).invoke(null, all);
        return all;
    }

    /** Each of these questions has the connection ask itself for its reply. */
    private int connection(String url) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
        int status = connection.getResponseCode();
        connection.getContentType();
        try (InputStream body =
                 status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
            while (body != null && body.read() >= 0) continue;
        }
        return status;
    }

    private int upload(String url) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
        connection.setRequestMethod("POST");
        connection.setDoOutput(true);
        connection.connect();
        connection.getOutputStream().write(1);
        return connection.getResponseCode();
    }

    private int apache4(String url) throws IOException {
        return apache4.execute(new HttpGet(url), reply -> reply.getStatusLine().getStatusCode());
    }

    private int apache5(String url) throws IOException {
        return apache5.execute(ClassicRequestBuilder.get(url).build(), reply -> reply.getCode());
    }

    private int apache5Async(String url) throws Exception {
        return apache5Async.execute(SimpleRequestBuilder.get(url).build(), null).get().getCode();
    }

    private int okHttp(String url) throws IOException {
        try (Response reply = okHttp.newCall(new Request.Builder().url(url).build()).execute()) {
            return reply.code();
        }
    }

    private int layered(String url) throws IOException {
        return layered.newCall(new Request.Builder().url(url).build()).execute().code();
    }

    /** A call of "then" is followed by another, from its callback. */
    private int okHttpAsync(String url) throws Exception {
        CompletableFuture<Integer> status = new CompletableFuture<>();
        okHttp.newCall(new Request.Builder().url(url).build()).enqueue(new Callback() {
            @Override
            public void onFailure(Call call, IOException thrown) {
                status.completeExceptionally(thrown);
            }

            @Override
            public void onResponse(Call call, Response reply) throws IOException {
                reply.close();
                status.complete(url.contains("/then/") ? okHttp(url) : reply.code());
            }
        });
        return status.get();
    }
}
