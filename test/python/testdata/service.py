import os
import subprocess
import sys

import numpy

import carctl

print("printed é")
os.write(1, b"written by a C library\n")
subprocess.run([sys.executable, "-c", "import sys; sys.stdin.read()"], check=True)

carctl.subscribe("who", lambda message: carctl.verticle())
carctl.subscribe("array", lambda message: {"sum": numpy.sum(message.body), "bytes": b"hi", "false": False})
carctl.subscribe("divide", lambda message: 1 / message.body)
carctl.subscribe("nan", lambda message: float("nan"))
carctl.subscribe("later", lambda message: carctl.after(0.01, lambda: message.reply("at last")) and None)
carctl.on_stop(lambda: carctl.publish("news", "stopped"))


@carctl.on("refuse")
def refuse(message):
    raise carctl.Failure("not today", 403)


@carctl.on("relay")
def relay(message):
    try:
        return carctl.request(message.body, 2, timeout=0.05 if message.body == "mute" else 30)
    except carctl.Failure as failure:
        return failure.kind


@carctl.on("once")
def once(message):
    subscription = carctl.subscribe("twice", lambda message: subscription.close() or "first")
    return True


ticks = []


def tick():
    ticks.append(1)
    if len(ticks) == 3:
        timer.cancel()
        carctl.publish("news", "three ticks")


timer = carctl.every(0.005, tick)
