package bench;

import com.hazelcast.config.Config;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.spi.cluster.hazelcast.ConfigUtil;
import io.vertx.spi.cluster.hazelcast.HazelcastClusterManager;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;

/** Two nodes, as in ../peer/nodes.go. Hazelcast keeps its default time-outs, and stays on loopback. */
final class Cluster {
  private static final int BURST = 1024;
  private static final int BURSTS_IN_FLIGHT = 4;
  private static final int ANSWERS_IN_A_ROW = 4;
  private static final byte[] BODY = new byte[100];

  static Main.Role hub() throws IOException {
    int port = freePort();
    String address = Main.LOOPBACK + ":" + port;
    Vertx vertx = join(port, address);
    Main.deploy(vertx, 1, () -> context -> {
      long[] count = {0};
      return vertx.eventBus().consumer("count", m -> {
        count[0]++;
        if (m.replyAddress() != null) {
          m.reply(ByteBuffer.allocate(BODY.length).putLong(count[0]).array());
        }
      }).completion();
    });
    return new Main.Role(address, Map.of("failover", deadline -> failover(vertx, deadline)));
  }

  static Main.Role guest(String hub) throws IOException {
    Vertx vertx = join(freePort(), hub);
    var requests = new RoundTrips(vertx, "count", BODY);
    return new Main.Role("ready", Map.of("send", deadline -> stream(vertx, deadline), "request", requests::rate));
  }

  private static Vertx join(int port, String hub) {
    Config config = ConfigUtil.loadConfig()
        .setProperty("hazelcast.phone.home.enabled", "false")
        .setProperty("hazelcast.socket.bind.any", "false")
        .setProperty("hazelcast.logging.type", "none");
    var network = config.getNetworkConfig().setPort(port).setPortAutoIncrement(false);
    network.getInterfaces().setEnabled(true).addInterface(Main.LOOPBACK);
    network.getJoin().getMulticastConfig().setEnabled(false);
    network.getJoin().getAutoDetectionConfig().setEnabled(false);
    network.getJoin().getTcpIpConfig().setEnabled(true).addMember(hub);
    var options = Main.options(1);
    options.getEventBusOptions().setHost(Main.LOOPBACK);
    Vertx vertx = Vertx.builder().with(options).withClusterManager(new HazelcastClusterManager(config)).buildClustered().await();
    Main.deploy(vertx, 1, () -> context -> vertx.eventBus().consumer("either", m -> m.reply(BODY)).completion());
    return vertx;
  }

  private static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getByName(Main.LOOPBACK))) {
      return socket.getLocalPort();
    }
  }

  private static double stream(Vertx vertx, long deadline) {
    var bus = vertx.eventBus();
    long before = countIn(bus.request("count", BODY));
    long start = System.nanoTime();
    long sent = 0;
    long arrived = 0;
    var inFlight = new ArrayDeque<Future<Message<byte[]>>>();
    for (; System.nanoTime() < deadline; sent += BURST) {
      if (inFlight.size() == BURSTS_IN_FLIGHT) {
        countIn(inFlight.remove());
      }
      for (int i = 1; i < BURST; i++) {
        bus.send("count", BODY);
      }
      inFlight.add(bus.request("count", BODY));
    }
    for (var reply : inFlight) {
      arrived = countIn(reply) - before;
    }
    if (arrived != sent) {
      throw new IllegalStateException(arrived + " of " + sent + " messages arrived");
    }
    return Main.perSecond(sent, start);
  }

  private static long countIn(Future<Message<byte[]>> reply) {
    return ByteBuffer.wrap(reply.await().body()).getLong();
  }

  private static double failover(Vertx vertx, long deadline) {
    long start = System.nanoTime();
    var brief = new DeliveryOptions().setSendTimeout(50);
    for (int answered = 0; answered < ANSWERS_IN_A_ROW; ) {
      if (System.nanoTime() > deadline) {
        return Double.NaN;
      }
      try {
        vertx.eventBus().request("either", BODY, brief).await();
        answered++;
      } catch (ReplyException e) {
        answered = 0;
      }
    }
    return (System.nanoTime() - start) / 1e9;
  }
}
