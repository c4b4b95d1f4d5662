package org.apache.beam.sdk.fn.server;

import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.Metadata;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ServerCall;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ServerCallHandler;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ServerInterceptor;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.Status;

/** Tells a worker why a service has failed. gRPC would say only "Application error processing RPC". */
final class Causes implements ServerInterceptor {
  @Override
  public <Q, A> ServerCall.Listener<Q> interceptCall(ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    return new SimpleForwardingServerCallListener<Q>(next.startCall(call, headers)) {
      @Override
      public void onMessage(Q request) {
        try {
          super.onMessage(request);
        } catch (RuntimeException | Error failure) {
          tell(call, failure);
          throw failure;
        }
      }
    };
  }

  private static void tell(ServerCall<?, ?> call, Throwable failure) {
    Throwable cause = failure;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    try {
      call.close(Status.INTERNAL.withDescription(String.format("Beam failed in the engine's JVM: %.300s", cause)), new Metadata());
    } catch (IllegalStateException alreadyClosed) {
      failure.addSuppressed(alreadyClosed);
    }
  }
}
