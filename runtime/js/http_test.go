package js_test

import (
	"testing"

	"github.com/carctl/carctl/runtime"
)

func TestHTTP(t *testing.T) {
	h := newHost(t, runtime.Options{})
	h.write("public/a.txt", "a file")
	h.run(`const { http } = carctl
	const server = http.listen(0, {
		"GET /hello/{name}": (r) => [r.method, r.path, r.params.name, r.query.q, r.headers["x-a"]].join(" "),
		"POST /sum": async (r) => ({ sum: r.json().reduce((a, b) => a + b) }),
		"PUT /bytes": (r) => http.response(201, r.bytes().reverse(), { "x-b": "2" }),
		"/nothing": () => {},
		"/throws": () => { throw new Error("private") },
		"/refused": () => bus.request("refuse"),
		"/slow": () => new Promise(() => {}),
		"GET /static/": http.files("public"),
	})
	bus.consumer("refuse", (m) => m.fail(404, "no such thing"))
	const show = (r) => say([r.status, r.ok, r.text().trim()])
	const fetch = (path, options) => http.fetch("http://" + server.address + path, options)
	exports.start = async () => {
		say(server.address === "127.0.0.1:" + server.port)
		show(await fetch("/hello/you?q=1", { headers: { "X-A": "a" } }))
		say((await fetch("/sum", { body: [1, 2] })).json())
		show(await fetch("/sum", { body: "{" }))
		const bytes = await fetch("/bytes", { method: "put", body: new Uint8Array([1, 255]) })
		say([bytes.status, bytes.headers["x-b"], bytes.headers["content-type"], ...bytes.bytes()])
		show(await fetch("/nothing"))
		show(await fetch("/static/a.txt"))
		say(await fetch("/slow", { timeout: 20 }).catch((e) => e.failureType))
		setTimeout(async () => {
			const thrown = await fetch("/throws")
			say([thrown.status, thrown.text().includes("private")])
			show(await fetch("/refused"))
		})
	}`)
	h.hears("true", `[200,true,"GET /hello/you you 1 a"]`, `{"sum":3}`, `[400,false,"the request's body is not JSON"]`,
		`[201,"2","application/octet-stream",255,1]`, `[204,true,""]`, `[200,true,"a file"]`, `"TIMEOUT"`,
		`[500,false]`, `[404,false,"no such thing"]`)
	wantError(t, next(h, h.errors), "main.js:7: Error: private")
}

func TestABadRouteIsNamed(t *testing.T) {
	_, err := newHost(t, runtime.Options{}).try("\ncarctl.http.listen(0, { hello: () => 1 })")
	wantError(t, err, `main.js:2: parsing "hello"`)
}
