package org.apache.beam.sdk.fn.server;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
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
  private static ExecutorService handlers;

  static synchronized NettyServerBuilder lendTo(NettyServerBuilder builder) {
    if (group == null) {
      group = new NioEventLoopGroup(0, threads("gradbeam-sockets"));
      handlers = Executors.newCachedThreadPool(threads("gradbeam-services"));
    }
    // An engine leaves a job little memory outside the heap, and a pool of it would outlast the job.
    if (EventLoops.class.getClassLoader() != ClassLoader.getSystemClassLoader()) {
      UnpooledByteBufAllocator heap = new UnpooledByteBufAllocator(false);
      builder.withOption(ChannelOption.ALLOCATOR, heap).withChildOption(ChannelOption.ALLOCATOR, heap);
    }
    return builder.bossEventLoopGroup(group).workerEventLoopGroup(group).executor(handlers);
  }

  /** A thread would inherit the class loader of the job that started it, which Flink closes while later jobs use the thread. */
  public static ThreadFactory threads(String name) {
    ThreadFactory daemons = new DefaultThreadFactory(name, true);
    return work -> {
      Thread thread = daemons.newThread(work);
      thread.setContextClassLoader(EventLoops.class.getClassLoader());
      return thread;
    };
  }

  /** Ends the threads, which would keep a finished job's classes in memory. */
  public static synchronized void stop() {
    if (group != null) {
      group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
      handlers.shutdown();
      group = null;
    }
  }
}
