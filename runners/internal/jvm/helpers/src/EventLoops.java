package org.apache.beam.sdk.fn.server;

import java.util.concurrent.TimeUnit;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.buffer.UnpooledByteBufAllocator;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.ChannelOption;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.EventLoopGroup;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.channel.nio.NioEventLoopGroup;
import org.apache.beam.vendor.grpc.v1p69p0.io.netty.util.concurrent.DefaultThreadFactory;

/** The threads and the memory that all of Beam's servers in a JVM share. */
public final class EventLoops {
  private static EventLoopGroup group;

  static synchronized NettyServerBuilder lendTo(NettyServerBuilder builder) {
    if (group == null) {
      group = new NioEventLoopGroup(0, new DefaultThreadFactory("gradbeam-sockets", true));
    }
    // An engine leaves a job little memory outside the heap, and a pool of it would outlast the job.
    if (EventLoops.class.getClassLoader() != ClassLoader.getSystemClassLoader()) {
      UnpooledByteBufAllocator heap = new UnpooledByteBufAllocator(false);
      builder.withOption(ChannelOption.ALLOCATOR, heap).withChildOption(ChannelOption.ALLOCATOR, heap);
    }
    return builder.bossEventLoopGroup(group).workerEventLoopGroup(group);
  }

  /** Ends the threads, which would keep a finished job's classes in memory. */
  public static synchronized void stop() {
    if (group != null) {
      group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
      group = null;
    }
  }
}
