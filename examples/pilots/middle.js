// carctl race --pilot examples/pilots/middle.js

exports.summary = "Heads for the open space that the lidar sees.";
exports.needs = ["lidar"];
exports.params = {
  speed: { default: 2, min: 0.5, max: 4, unit: "m/s", help: "On a straight" },
  gain: { default: 0.8, min: 0.1, max: 2, help: "How hard it turns towards the space" },
};

const SIGHT = 3; // m; anything further is simply open

/** @param {{ scan: { ranges: number[], angle_min: number, angle_step: number }, params: Record<string, number> }} now */
exports.drive = ({ scan, params }) => {
  // Each direction ahead has a vote, which grows with the room that way.
  let votes = 0;
  let turn = 0;
  scan.ranges.forEach((distance, i) => {
    const angle = scan.angle_min + i * scan.angle_step;
    if (Math.abs(angle) < Math.PI / 2) {
      const vote = Math.min(distance || SIGHT, SIGHT) ** 2;
      votes += vote;
      turn += vote * angle;
    }
  });
  if (!votes) return { lost: "it sees nothing ahead" };
  const steer = (params.gain * turn) / votes;
  return { speed: params.speed / (1 + 2 * Math.abs(steer)), steer };
};
