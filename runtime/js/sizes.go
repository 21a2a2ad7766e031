package js

import "github.com/dop251/goja"

// sizeChecks guards the built-ins that take a size. They allocate in one step,
// which no interrupt can end, and Go cannot recover from running out of memory.
var sizeChecks = goja.MustCompile("carctl", `(limit) => {
	const check = (bytes) => {
		if (bytes > limit) throw new RangeError("that needs more than " + Math.floor(limit / 2 ** 20) + " MiB of memory")
	}
	const guard = (owner, name, bytes) => {
		const method = owner[name]
		owner[name] = { [name](...args) { check(bytes(this, args[0])); return method.apply(this, args) } }[name]
	}
	guard(String.prototype, "repeat", (text, times) => text.length * times)
	guard(String.prototype, "padStart", (_, length) => length)
	guard(String.prototype, "padEnd", (_, length) => length)
	guard(Array.prototype, "fill", (array) => array.length * 16)
	guard(Array, "from", (_, source) => source?.length * 16)
	for (const kind of ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64", "BigInt64", "BigUint64", ""]) {
		const name = kind ? kind + "Array" : "ArrayBuffer", plain = globalThis[name], width = plain.BYTES_PER_ELEMENT ?? 1
		const guarded = { [name]: function (...args) {
			check((args[0]?.length ?? (typeof args[0] === "object" ? 0 : args[0])) * width)
			return Reflect.construct(plain, args, new.target)
		} }[name]
		Object.setPrototypeOf(guarded, plain).prototype = plain.prototype
		globalThis[name] = plain.prototype.constructor = guarded
	}
}`, true)

func (e *engine) installSizeChecks() {
	call(compiled(e.vm, sizeChecks), nil, e.vm.ToValue(e.MemoryLimit))
}
