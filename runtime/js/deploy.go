package js

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/runtime"
)

// Bounds on what scripts deploy, so that one which deploys itself comes to an end.
const (
	maxInstances   = 256
	maxGenerations = 8
)

// deploy starts another script, named relative to this one, as a child.
func (v *verticle) deploy(c goja.FunctionCall) goja.Value {
	o := v.options
	o.Path = v.beside(v.text(c.Argument(0), "the file's name"))
	s := v.settings(c.Argument(1), "name", "config", "instances")
	spec := runtime.Spec{OwnLoop: true, Config: v.fromJS(s["config"]), Instances: v.count(s["instances"], "instances")}
	if s["name"] != nil {
		spec.Name = v.text(s["name"], "name")
	}
	spec.Name = cmp.Or(spec.Name, filepath.Base(o.Path))
	switch extension := strings.ToLower(filepath.Ext(o.Path)); {
	case extension != ".js" && extension != ".cjs":
		v.throwf("a script can deploy only .js files, and not %s", filepath.Base(o.Path))
	case spec.Instances > maxInstances:
		v.throwf("instances must be %d at most", maxInstances)
	case v.generation == maxGenerations:
		v.throwf("deployments are nested more than %d deep; does a script deploy itself?", maxGenerations)
	}
	promise, settle := v.promise()
	child := func() runtime.Verticle { return &verticle{options: o, generation: v.generation + 1} }
	v.context.Deploy(spec, child, func(d *runtime.Deployment, err error) {
		settle(func() goja.Value { return v.deployment(d) }, err)
	})
	return promise
}

func (v *verticle) deployment(d *runtime.Deployment) goja.Value {
	return v.object(members{
		"name": d.Name(),
		"undeploy": func(goja.FunctionCall) goja.Value {
			promise, settle := v.promise()
			v.context.Undeploy(d, func(err error) { settle(nil, err) })
			return promise
		},
	})
}

// beside finds a path that is relative to the script.
func (v *verticle) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(v.Path), path)
}
