package org.apache.beam.sdk.fn.server;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.ChannelOption;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.ServerChannel;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.socket.nio.NioServerDomainSocketChannel;

/**
 * A Unix socket in a folder that only this user can enter, below the one that the system property
 * gradbeam.sockets names. It is Java's own, so it needs no call that only Linux has.
 */
final class PrivateSocket {
  private static final String PARENT = System.getProperty("gradbeam.sockets", carriedDefault());

  private final Path folder;
  private final Path bound;
  private final Path published;

  /** A job cannot set a cluster's properties, so it asks with a file among its classes. */
  private static String carriedDefault() {
    return PrivateSocket.class.getResource("/gradbeam/private-sockets") == null ? "" : "/tmp";
  }

  /** A cluster may run a Java that has no such sockets. */
  static boolean wanted() {
    return !PARENT.isEmpty() && Runtime.version().feature() >= 16;
  }

  /** Plans a socket at the given path or, if that is null, at one of its own. */
  PrivateSocket(Path path) throws IOException {
    folder = Files.createTempDirectory(Path.of(PARENT), "fn-"); // has mode 0700
    bound = folder.resolve("b"); // a socket's whole path may have 103 bytes
    published = path == null ? folder.resolve("s") : path;
    folder.toFile().deleteOnExit();
    published.toFile().deleteOnExit();
  }

  NettyServerBuilder builder() {
    return NettyServerBuilder.forAddress(address(bound))
        .channelFactory(this::channel)
        .withChildOption(ChannelOption.SO_KEEPALIVE, null); // is for TCP, and would draw a warning
  }

  /** Moves a listening socket to its path. Netty deletes the one that it bound when any client hangs up. */
  Path publish() throws IOException {
    return Files.move(bound, published, StandardCopyOption.ATOMIC_MOVE);
  }

  private ServerChannel channel() {
    ServerChannel channel = new NioServerDomainSocketChannel();
    channel.closeFuture().addListener(closed -> {
      Files.deleteIfExists(published);
      Files.deleteIfExists(folder);
    });
    return channel;
  }

  /** Reflection lets this class load on Java 11. */
  private static SocketAddress address(Path socket) {
    try {
      Class<?> type = Class.forName("java.net.UnixDomainSocketAddress");
      return (SocketAddress) type.getMethod("of", Path.class).invoke(null, socket);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this Java has no Unix sockets: install Java 17, or point JAVA_HOME at it");
    }
  }
}
