"""Uses the TCP bridge through the official Vert.x client."""

import queue
import sys

from vertx import EventBus

heard, errors = queue.Queue(), queue.Queue()
with EventBus(port=int(sys.argv[1]), err_handler=errors.put) as bus:
    bus.connect()
    bus.send("bridge.login", body="test-secret", reply_handler=heard.put)
    assert heard.get(timeout=20)["body"] is True

    bus.register_handler("demo.news", heard.put)
    bus.publish("demo.news", headers={"h": "x"}, body={"text": "é" * 100_000})
    message = heard.get(timeout=20)
    assert (message["body"], message["headers"], message["send"]) == ({"text": "é" * 100_000}, {"h": "x"}, False)

    bus.register_handler("demo.double", lambda request: bus.send(request["replyAddress"], body=2 * request["body"]))
    bus.send("demo.double", body=21, reply_handler=heard.put)
    assert heard.get(timeout=20)["body"] == 42

    bus.unregister_handler("demo.double")
    bus.send("demo.double", body=1, reply_address="r")
    assert errors.get(timeout=20)["failureType"] == "NO_HANDLERS"

    bus.publish("car.stop", body={})
    assert errors.get(timeout=20)["message"] == "access_denied"
    assert bus.last_pong
