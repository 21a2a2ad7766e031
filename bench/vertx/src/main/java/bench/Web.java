package bench;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.bridge.PermittedOptions;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.handler.sockjs.SockJSBridgeOptions;
import io.vertx.ext.web.handler.sockjs.SockJSHandler;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** The HTTP server and the bridge, as in ../peer/web.go. */
final class Web {
  private static final int MAX_MESSAGE = 2 << 20;
  private static final int SHARED_FREE_PORT = -1;

  static Main.Role hello() {
    var text = HttpHeaders.createOptimized("text/plain; charset=utf-8");
    var hello = Buffer.buffer("hello");
    return serve(Vertx.vertx(Main.options(Main.CORES)),
        () -> request -> request.response().putHeader(HttpHeaders.CONTENT_TYPE, text).end(hello));
  }

  static Main.Role bridge() {
    Vertx vertx = Vertx.vertx(Main.options(Main.CORES));
    var bus = vertx.eventBus().registerCodec(new NoCopy<JsonObject>());
    var noCopy = new DeliveryOptions().setCodecName("no-copy");
    Main.deploy(vertx, 1, () -> context -> {
      long[] count = {0};
      var in = bus.localConsumer("bench.in", m -> {
        count[0]++;
        if (m.replyAddress() != null) {
          m.reply(count[0]);
        }
      });
      var burst = bus.<JsonObject>localConsumer("bench.burst", m -> {
        String pad = m.body().getString("pad");
        for (int n = m.body().getInteger("n"); n > 0; n--) {
          bus.publish("bench.out", JsonObject.of("n", n, "pad", pad), noCopy);
        }
      });
      return Future.all(in.completion(), burst.completion());
    });
    var permitted = new PermittedOptions().setAddressRegex("bench\\..*");
    var options = new SockJSBridgeOptions().addInboundPermitted(permitted).addOutboundPermitted(permitted).setPingTimeout(600_000);
    return serve(vertx, () -> {
      Router router = Router.router(vertx);
      router.route("/eventbus/*").subRouter(SockJSHandler.create(vertx).bridge(options));
      return router;
    });
  }

  private static Main.Role serve(Vertx vertx, Supplier<Handler<HttpServerRequest>> handler) {
    var options = new HttpServerOptions()
        .setHttp2ClearTextEnabled(false)
        .setPerFrameWebSocketCompressionSupported(false)
        .setPerMessageWebSocketCompressionSupported(false)
        .setMaxWebSocketFrameSize(MAX_MESSAGE)
        .setMaxWebSocketMessageSize(MAX_MESSAGE);
    var port = new AtomicInteger();
    Main.deploy(vertx, Main.CORES, () -> context -> vertx.createHttpServer(options)
        .requestHandler(handler.get())
        .listen(SHARED_FREE_PORT, Main.LOOPBACK)
        .onSuccess(server -> port.set(server.actualPort())));
    return new Main.Role(Main.LOOPBACK + ":" + port, Map.of());
  }
}
