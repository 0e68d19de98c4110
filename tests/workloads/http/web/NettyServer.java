package web;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutorGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;

/** As "offloaded" its handler has an executor of its own, and its replies come in parts. */
public final class NettyServer implements Main.Server {
    @Override
    public int start(String name) throws Exception {
        EventExecutorGroup others =
            name.equals("offloaded") ? new DefaultEventExecutorGroup(1) : null;
        ServerBootstrap server = new ServerBootstrap()
                                     .group(new NioEventLoopGroup(1))
                                     .channel(NioServerSocketChannel.class);
        server.childHandler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                if (others == null)
                    channel.pipeline().addLast(new HttpServerCodec());
                else
                    channel.pipeline().addLast(new HttpRequestDecoder(), new HttpResponseEncoder());
                channel.pipeline().addLast(new HttpObjectAggregator(1 << 20));
                channel.pipeline().addLast(others, new Handler(others != null));
            }
        });
        Channel listener = server.bind("127.0.0.1", 0).sync().channel();
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    private static final class Handler extends SimpleChannelInboundHandler<FullHttpRequest> {
        private final boolean isInParts;

        Handler(boolean isInParts) {
            this.isInParts = isInParts;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request)
            throws IOException {
            String path = request.uri().split("[?;]")[0];
            if (Scenes.isForLater(path))
                Scenes.WORKERS.submit(() -> answer(context, Scenes.play(path), path));
            else
                answer(context, Scenes.play(path), path);
            if (!HttpUtil.isKeepAlive(request))
                context.close();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable thrown) {
            context.close();
        }

        private Void answer(ChannelHandlerContext context, int code, String text) {
            HttpResponseStatus status = HttpResponseStatus.valueOf(code);
            ByteBuf body = Unpooled.copiedBuffer(text, StandardCharsets.UTF_8);
            HttpResponse head = isInParts
                ? new DefaultHttpResponse(HttpVersion.HTTP_1_1, status)
                : new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, body);
            HttpUtil.setContentLength(head, body.readableBytes());
            context.writeAndFlush(head);
            if (isInParts)
                context.writeAndFlush(new DefaultLastHttpContent(body));
            return null;
        }
    }
}
