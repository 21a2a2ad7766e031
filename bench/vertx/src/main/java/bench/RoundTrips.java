package bench;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;

/** A verticle that makes requests one after another, each with the default time-out. */
final class RoundTrips {
  private static final int BETWEEN_CLOCK_READINGS = 64;

  private final Vertx vertx;
  private final String address;
  private final Object body;
  private Context context;

  RoundTrips(Vertx vertx, String address, Object body) {
    this.vertx = vertx;
    this.address = address;
    this.body = body;
    Main.deploy(vertx, 1, () -> own -> {
      context = own;
      return Future.succeededFuture();
    });
  }

  double rate(long deadline) {
    long start = System.nanoTime();
    Promise<Long> count = Promise.promise();
    context.runOnContext(v -> next(0, deadline, count));
    return Main.perSecond(count.future().await(), start);
  }

  private void next(long done, long deadline, Promise<Long> count) {
    if (done % BETWEEN_CLOCK_READINGS == 0 && System.nanoTime() > deadline) {
      count.complete(done);
      return;
    }
    vertx.eventBus().request(address, body).onComplete(reply -> next(done + 1, deadline, count), count::fail);
  }
}
