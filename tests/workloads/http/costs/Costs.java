package costs;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.logging.LogManager;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.ResponseBody;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.Adapter;
import org.apache.coyote.Request;
import org.apache.coyote.Response;
import org.eclipse.jetty.io.ByteArrayEndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnection;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.LocalConnector;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;

/**
 * Has one library serve or make requests on this thread, with no socket, whose noise would hide a
 * microsecond. For each line of input it prints the nanoseconds and the bytes of one in a round.
 */
public final class Costs {
    private static final int ROUND = 20_000;
    private static final String PATH = "/api/v1/orders/1234567/items";
    private static final byte[] TEXT =
        ("GET " + PATH + " HTTP/1.1\r\nHost: shop\r\nAccept: */*\r\n\r\n").getBytes();
    private static int served;

    public static final class Empty extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) {
            served++;
        }
    }

    private static Callable<?> tomcat() throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", null), "empty", new Empty()).addMapping("/");
        tomcat.start();
        Adapter adapter = tomcat.getConnector().getProtocolHandler().getAdapter();
        Request request = new Request();
        Response response = new Response();
        request.setResponse(response);
        byte[] line = TEXT.clone();
        return () -> {
            request.method().setBytes(line, 0, 3);
            request.requestURI().setBytes(line, 4, PATH.length());
            request.protocol().setString("HTTP/1.1");
            request.serverName().setString("shop");
            request.getMimeHeaders().addValue("Host").setString("shop");
            request.getMimeHeaders().addValue("Accept").setString("*/*");
            adapter.service(request, response);
            request.recycle();
            response.recycle();
            return null;
        };
    }

    private static Callable<?> jetty() throws Exception {
        Server server = new Server();
        LocalConnector connector = new LocalConnector(server);
        server.addConnector(connector);
        new ServletContextHandler(server, "/").addServlet(Empty.class, "/");
        server.start();
        ByteArrayEndPoint end = new ByteArrayEndPoint(new byte[0], 1024) {
            @Override
            public void fillInterested(org.eclipse.jetty.util.Callback callback) {}
        };
        HttpConnection connection =
            (HttpConnection) new HttpConnectionFactory(new HttpConfiguration())
                .newConnection(connector, end);
        end.setConnection(connection);
        return () -> {
            end.addInput(ByteBuffer.wrap(TEXT));
            connection.onFillable();
            return end.getOutput().position(0).limit(0);
        };
    }

    private static Callable<?> netty() {
        EmbeddedChannel channel = new EmbeddedChannel(
            new HttpServerCodec(), new SimpleChannelInboundHandler<LastHttpContent>() {
                @Override
                protected void channelRead0(ChannelHandlerContext context, LastHttpContent last) {
                    served++;
                    context.writeAndFlush(
                        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK));
                }
            });
        return () -> {
            channel.writeInbound(Unpooled.wrappedBuffer(TEXT));
            return channel.releaseOutbound();
        };
    }

    private static Callable<?> okHttp() {
        okhttp3.Request request = new okhttp3.Request.Builder().url("http://stock" + PATH).build();
        okhttp3.Response response = new okhttp3.Response.Builder()
                                        .request(request)
                                        .protocol(Protocol.HTTP_1_1)
                                        .code(200)
                                        .message("")
                                        .body(ResponseBody.create(null, ""))
                                        .build();
        OkHttpClient client = new OkHttpClient.Builder().addInterceptor(chain -> response).build();
        return () -> served += client.newCall(request).execute().code() / 200;
    }

    @SuppressWarnings("deprecation")
    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        Callable<?> one = (Callable<?>) Costs.class.getDeclaredMethod(arguments[0]).invoke(null);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long self = Thread.currentThread().getId();
        while (System.in.read() >= 0) {
            served = 0;
            long bytes = threads.getThreadAllocatedBytes(self);
            long start = System.nanoTime();
            for (int i = 0; i < ROUND; i++) one.call();
            double nanos = (double) (System.nanoTime() - start) / ROUND;
            if (served != ROUND)
                break;
            System.out.println(
                nanos + " " + (threads.getThreadAllocatedBytes(self) - bytes) / ROUND);
        }
        System.exit(0);
    }
}
