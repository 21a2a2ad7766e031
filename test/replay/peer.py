"""Uses a tub through Donkeycar itself: prints its rows as JSON, then adds one as the drive loop would."""

import json
import sys

import numpy as np
from donkeycar.config import Config
from donkeycar.parts.actuator import PWMSteering
from donkeycar.parts.tub_v2 import Tub
from donkeycar.pipeline.types import TubRecord

LEFT_PULSE, RIGHT_PULSE = 460, 290


class Servo:
    pulse = 0

    def set_pulse(self, pulse):
        self.pulse = pulse


config = Config()
config.IMAGE_W, config.IMAGE_H, config.IMAGE_DEPTH = 160, 120, 3
servo = Servo()
steering = PWMSteering(servo, LEFT_PULSE, RIGHT_PULSE)

tub = Tub(sys.argv[1], read_only=True)
rows = []
for row in tub:
    steering.run(row["user/angle"])
    rows.append(
        {
            "angle": row["user/angle"],
            "throttle": row["user/throttle"],
            "left": servo.pulse > (LEFT_PULSE + RIGHT_PULSE) / 2,
            "grey": float(TubRecord(config, tub.base_path, row).image().mean()),
        }
    )
assert len(tub) == len(rows)
tub.close()

inputs = ["cam/image_array", "user/angle", "user/throttle", "user/mode"]
tub = Tub(sys.argv[1], inputs, ["image_array", "float", "float", "str"])
tub.write_record(dict(zip(inputs, [np.zeros((120, 160, 3)), -0.75, 0.25, "user"])))
tub.delete_records(0)
tub.close()
print(json.dumps(rows))
