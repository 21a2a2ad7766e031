import cv2
import numpy

import carctl

carctl.subscribe("sensor.scan", lambda message: carctl.publish("seen.scan", max(carctl.Scan.of(message.body).ranges)))

for message in carctl.messages("sensor.frame"):
    frame = carctl.Frame.of(message.body)
    picture = cv2.imdecode(numpy.frombuffer(frame.jpeg, numpy.uint8), cv2.IMREAD_COLOR)
    carctl.publish("seen.frame", [frame.tick, *picture.shape])
print("the loop ended")
