package bench;

import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.function.LongToDoubleFunction;
import java.util.function.Supplier;

/** Vert.x's side of each work. It speaks the line protocol that ../peer/main.go describes. */
public final class Main {
  static final String LOOPBACK = "127.0.0.1";
  static final int CORES = Runtime.getRuntime().availableProcessors();

  /** A role that has started. Each trial runs until a deadline on {@link System#nanoTime}. */
  record Role(String address, Map<String, LongToDoubleFunction> trials) {}

  public static void main(String[] args) {
    try {
      obey(switch (args[0]) {
        case "local" -> Local.start();
        case "bridge" -> Web.bridge();
        case "http" -> Web.hello();
        case "hub" -> Cluster.hub();
        case "guest" -> Cluster.guest(args[1]);
        default -> throw new IllegalArgumentException("no such role: " + args[0]);
      });
      System.exit(0);
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  private static void obey(Role role) throws IOException {
    System.out.println(role.address);
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      System.out.println(role.trials.get(words[0]).applyAsDouble(System.nanoTime() + Long.parseLong(words[1])));
    }
  }

  static VertxOptions options(int loops) {
    return new VertxOptions()
        .setEventLoopPoolSize(Integer.getInteger("loops", loops))
        .setPreferNativeTransport(true)
        .setDisableTCCL(true);
  }

  static void deploy(Vertx vertx, int instances, Supplier<Deployable> verticle) {
    vertx.deployVerticle(verticle, new DeploymentOptions().setInstances(instances)).await();
  }

  static double perSecond(long count, long start) {
    return count * 1e9 / (System.nanoTime() - start);
  }
}
