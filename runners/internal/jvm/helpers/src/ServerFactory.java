package org.apache.beam.sdk.fn.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.beam.model.pipeline.v1.Endpoints.ApiServiceDescriptor;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.BindableService;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.Server;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ServerInterceptors;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.socket.nio.NioServerSocketChannel;

/**
 * Takes the place of Beam's class of this name, which makes all of Beam's gRPC servers and has them
 * listen on every interface. This one gives each a socket that only this user can reach or, where
 * a {@link PrivateSocket} is not asked for, a port on loopback.
 */
public abstract class ServerFactory {
  /** Names a port to its clients. */
  public interface UrlFactory {
    String createUrl(String host, int port);

    static UrlFactory createDefault() {
      return (host, port) -> host + ":" + port;
    }
  }

  public static ServerFactory createDefault() {
    return createWithPortSupplier(() -> 0);
  }

  public static ServerFactory createWithUrlFactory(UrlFactory urls) {
    return createWithUrlFactoryAndPortSupplier(urls, () -> 0);
  }

  public static ServerFactory createWithPortSupplier(Supplier<Integer> ports) {
    return createWithUrlFactoryAndPortSupplier(UrlFactory.createDefault(), ports);
  }

  public static ServerFactory createWithUrlFactoryAndPortSupplier(UrlFactory urls, Supplier<Integer> ports) {
    return new Confined(urls, ports);
  }

  /** Starts a server at an address of the factory's choice, which it writes to chosen. */
  public abstract Server allocateAddressAndCreate(List<BindableService> services, ApiServiceDescriptor.Builder chosen)
      throws IOException;

  /** Starts a server at the given address. */
  public abstract Server create(List<BindableService> services, ApiServiceDescriptor address) throws IOException;

  private static final class Confined extends ServerFactory {
    private static final String UNIX = "unix://";

    private final UrlFactory urls;
    private final Supplier<Integer> ports;

    Confined(UrlFactory urls, Supplier<Integer> ports) {
      this.urls = urls;
      this.ports = ports;
    }

    @Override
    public Server allocateAddressAndCreate(List<BindableService> services, ApiServiceDescriptor.Builder chosen)
        throws IOException {
      if (PrivateSocket.wanted()) {
        PrivateSocket socket = new PrivateSocket(null);
        Server server = start(socket.builder(), services);
        chosen.setUrl(UNIX + socket.publish());
        return server;
      }
      Server server = start(onLoopback(ports.get()), services);
      chosen.setUrl(urls.createUrl("localhost", server.getPort()));
      return server;
    }

    /** Beam always appends a port to the address. A socket has no use for it. */
    @Override
    public Server create(List<BindableService> services, ApiServiceDescriptor address) throws IOException {
      String url = address.getUrl();
      int colon = url.lastIndexOf(':');
      if (url.startsWith(UNIX)) {
        PrivateSocket socket = new PrivateSocket(Path.of(url.substring(UNIX.length(), colon)));
        Server server = start(socket.builder(), services);
        socket.publish();
        return server;
      }
      return start(onLoopback(Integer.parseInt(url.substring(colon + 1))), services);
    }

    private static NettyServerBuilder onLoopback(int port) {
      return NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
          .channelType(NioServerSocketChannel.class);
    }

    /** The limits and the first interceptor are those that Beam's services and workers count on. */
    private static Server start(NettyServerBuilder builder, List<BindableService> services) throws IOException {
      EventLoops.lendTo(builder).maxInboundMessageSize(Integer.MAX_VALUE).permitKeepAliveTime(20, TimeUnit.SECONDS);
      for (BindableService service : services) {
        builder.addService(ServerInterceptors.intercept(service, GrpcContextHeaderAccessorProvider.interceptor(), new Causes()));
      }
      return builder.build().start();
    }
  }
}
