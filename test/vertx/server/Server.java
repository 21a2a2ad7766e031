import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.bridge.PermittedOptions;
import io.vertx.ext.eventbus.bridge.tcp.TcpEventBusBridge;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.handler.sockjs.SockJSBridgeOptions;
import io.vertx.ext.web.handler.sockjs.SockJSHandler;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;

/** The services and permits of ../carctl_test.go, on Vert.x. It prints its ports, and ends with its input. */
public class Server extends VerticleBase {
  public static void main(String[] args) throws Exception {
    try {
      Vertx.vertx().deployVerticle(new Server()).await();
      System.in.readAllBytes();
    } catch (Exception e) {
      e.printStackTrace();
    }
    System.exit(0);
  }

  @Override
  public Future<?> start() throws Exception {
    serve();
    var shared = new PermittedOptions().setAddressRegex("both\\..*");
    var matched = new PermittedOptions().setAddress("matched").setMatch(new JsonObject().put("key", "right"));
    var options = new SockJSBridgeOptions().setReplyTimeout(5000).setPingTimeout(600_000)
        .setInboundPermitteds(List.of(shared, matched, new PermittedOptions().setAddress("inbound")))
        .setOutboundPermitteds(List.of(shared, new PermittedOptions().setAddress("outbound")));
    var router = Router.router(vertx);
    router.route("/eventbus/*").subRouter(SockJSHandler.create(vertx).bridge(options, event -> {
      var envelope = event.getRawMessage();
      event.complete(envelope == null || !"both.forbidden".equals(envelope.getValue("address")));
    }));
    int tcpPort = freePort();
    return TcpEventBusBridge.create(vertx, options).listen(tcpPort, "127.0.0.1")
        .compose(tcp -> vertx.createHttpServer().requestHandler(router).listen(0, "127.0.0.1"))
        .onSuccess(http -> System.out.println("127.0.0.1:" + http.actualPort() + " 127.0.0.1:" + tcpPort));
  }

  private void serve() {
    var bus = vertx.eventBus();
    for (var address : List.of("both.echo", "matched", "inbound")) {
      bus.consumer(address, m -> m.reply(m.body(), new DeliveryOptions().setHeaders(m.headers())));
    }
    bus.consumer("both.fail", m -> m.fail(42, "out of tyres"));
    bus.consumer("both.silent", m -> {});
    bus.consumer("both.announce", m -> bus.publish("outbound", m.body(),
        new DeliveryOptions().addHeader("twice", "1").addHeader("twice", "2")));
    bus.consumer("both.converse", m -> m.replyAndRequest("and then?").onSuccess(next -> next.reply(next.body())));
    bus.consumer("both.relay", m -> bus.request("outbound", m.body()).onSuccess(reply -> m.reply(reply.body()))
        .onFailure(e -> m.fail(((ReplyException) e).failureCode(), "relayed")));
  }

  // The TCP bridge does not tell which port 0 picked.
  private static int freePort() throws Exception {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
