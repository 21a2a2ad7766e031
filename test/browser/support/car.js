// Runs the real carctl binary, on loopback and in a scratch folder.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const SECRET = "a-secret-for-the-browser-tests";

const scratch = mkdtempSync(join(tmpdir(), "carctl-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const scratchFolder = () => mkdtempSync(join(scratch, "test-"));

const binary = process.env.CARCTL_BIN || build();

function build() {
  const path = join(scratch, "carctl");
  execFileSync("go", ["build", "-o", path, "./cmd/carctl"], {
    cwd: fileURLToPath(new URL("../../..", import.meta.url)),
  });
  return path;
}

class Car {
  port = 0;
  #args;
  #env;
  #process;

  constructor(host, args, env) {
    this.host = host;
    this.#args = args;
    this.#env = { ...process.env, CARCTL_HOME: scratchFolder(), CARCTL_TOKEN: SECRET, ...env };
  }

  /** A name that is not localhost, so that the page is not a secure context. */
  get url() {
    return `http://${this.host}:${this.port}/`;
  }

  get link() {
    return `${this.url}#token=${SECRET}`;
  }

  /** Starts the car, on the same port as before if it has run already. */
  async start(env = {}) {
    const args = [...this.#args, "--listen", `127.0.0.1:${this.port}`];
    this.#process = spawn(binary, args, { env: { ...this.#env, ...env } });
    let log = "";
    this.#process.stderr.on("data", (text) => {
      log += text;
    });
    const closed = once(this.#process, "close");
    for await (const line of createInterface(this.#process.stdout)) {
      const port = line.match(/http:\/\/127\.0\.0\.1:(\d+)\//)?.[1];
      if (!port) continue;
      this.port = Number(port);
      this.#process.stdout.resume();
      return;
    }
    await closed;
    throw new Error(`carctl ended without printing its address:\n${log}`);
  }

  signal(name) {
    this.#process.kill(name);
  }

  async stop() {
    if (this.#process.exitCode !== null || this.#process.signalCode !== null) return;
    this.signal("SIGTERM");
    this.signal("SIGCONT");
    await once(this.#process, "exit");
  }
}

async function started(t, car) {
  t.after(() => car.stop());
  await car.start();
  return car;
}

export const startSim = (t, ...flags) => started(t, new Car("sim.local", ["sim", ...flags]));

export const startReplay = (t, file) => started(t, new Car("replay.local", ["replay", file]));

/** Runs a command to its end, as on a laptop that is paired with the car. */
export const carctl = (...args) =>
  promisify(execFile)(binary, args, { env: { ...process.env, CARCTL_HOME: scratchFolder(), CARCTL_TOKEN: SECRET } });

/** Starts `carctl join`, as on a laptop that is paired with the car. */
export function joinCar(t, car, ...flags) {
  const env = { ...process.env, CARCTL_HOME: scratchFolder(), CARCTL_TOKEN: SECRET };
  const laptop = spawn(binary, ["join", `127.0.0.1:${car.port}`, ...flags], { env, stdio: "ignore" });
  t.after(() => laptop.kill("SIGKILL"));
  return laptop;
}

export const startBus = (t, permit) => started(t, new Car("127.0.0.1", ["run", "--permit", permit]));

/** Starts `carctl drive` on ordinary files that stand in for the kernel's PWM. */
export function startRealCar(t) {
  const folder = scratchFolder();
  const chip = join(folder, "class/pwm/pwmchip0");
  for (const channel of ["pwm0", "pwm1"]) {
    mkdirSync(join(chip, channel), { recursive: true });
    for (const file of ["period", "duty_cycle", "enable"]) writeFileSync(join(chip, channel, file), "0\n");
  }
  writeFileSync(join(chip, "npwm"), "2\n");
  writeFileSync(join(chip, "export"), "");
  const config = join(folder, "car.toml");
  writeFileSync(
    config,
    `name = "buggy"
[steering]
output = "pwm:12"
left_us = 1900
center_us = 1500
right_us = 1100
[throttle]
output = "pwm:13"
kind = "esc"
forward_us = 2000
neutral_us = 1500
reverse_us = 1000
`,
  );
  return started(t, new Car("buggy.local", ["drive", "--config", config, "--cluster=false"], { CARCTL_SYSFS: folder }));
}
