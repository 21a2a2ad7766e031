package bench;

import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Messages within one process, as in ../peer/local.go. */
final class Local {
  private static final int STRIDE = 256;
  private static final int WINDOW = 4096;

  record Sample(double a, double b, double c) {}

  private static final class Counter {
    final AtomicLong shown = new AtomicLong();
    private long count;

    void add() {
      if (++count % STRIDE == 0) {
        shown.lazySet(count);
      }
    }
  }

  static Main.Role start() {
    // One loop is the fastest: no request then has to wake another thread.
    Vertx vertx = Vertx.vertx(Main.options(1));
    var bus = vertx.eventBus().registerDefaultCodec(Sample.class, new NoCopy<>());
    var local = new DeliveryOptions().setLocalOnly(true);
    var send = new Stream(vertx, "one", 1, sample -> bus.send("one", sample, local));
    var publish = new Stream(vertx, "eight", 8, sample -> bus.publish("eight", sample, local));
    Main.deploy(vertx, 1, () -> context -> bus.localConsumer("echo", m -> m.reply(m.body())).completion());
    var requests = new RoundTrips(vertx, "echo", new Sample(1, 2, 3));
    return new Main.Role("ready", Map.of("send", send::rate, "publish", publish::rate, "request", requests::rate));
  }

  private static final class Stream {
    private final List<Counter> counters = new ArrayList<>();
    private final Consumer<Sample> send;
    private long sent;

    Stream(Vertx vertx, String address, int consumers, Consumer<Sample> send) {
      this.send = send;
      Main.deploy(vertx, consumers, () -> {
        var counter = new Counter();
        counters.add(counter);
        return context -> vertx.eventBus().localConsumer(address, m -> counter.add()).completion();
      });
    }

    double rate(long deadline) {
      long start = System.nanoTime();
      long first = sent;
      while (System.nanoTime() < deadline) {
        awaitAll(sent + STRIDE - WINDOW);
        for (int i = 0; i < STRIDE; i++) {
          send.accept(new Sample(i, 0, 0));
        }
        sent += STRIDE;
      }
      awaitAll(sent);
      return Main.perSecond(sent - first, start);
    }

    private void awaitAll(long count) {
      for (Counter counter : counters) {
        while (counter.shown.get() < count) {
          Thread.yield();
        }
      }
    }
  }
}
