package shared_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/shared"
)

// patience is a wait that only a failing test uses up.
const patience = time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// user is a verticle, driven from the test's goroutine.
type user struct {
	shared.Scope
	c          *runtime.Context
	deployment *runtime.Deployment
}

func newRuntime(t testing.TB, o runtime.Options) *runtime.Runtime {
	rt := runtime.New(o)
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func newUser(t testing.TB, rt *runtime.Runtime, scope func(*runtime.Context) shared.Scope) (u user) {
	var err error
	u.deployment, err = rt.Deploy(runtime.Spec{Name: "user"}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		u.c, u.Scope = c, scope(c)
		return nil
	})))
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// everywhere runs a test with three users of one scope, in each way that a scope can be kept.
func everywhere(t *testing.T, test func(t *testing.T, a, b, c user)) {
	inOneProcess := func(o runtime.Options, scope func(*runtime.Context) shared.Scope) func(*testing.T) {
		return func(t *testing.T) {
			rt := newRuntime(t, o)
			test(t, newUser(t, rt, scope), newUser(t, rt, scope), newUser(t, rt, scope))
		}
	}
	t.Parallel()
	t.Run("local", inOneProcess(runtime.Options{}, shared.Local))
	t.Run("local in lockstep", inOneProcess(runtime.Options{Lockstep: true}, shared.Local))
	t.Run("no cluster in lockstep", inOneProcess(runtime.Options{Lockstep: true}, shared.Cluster))
	t.Run("a hub and two members", func(t *testing.T) {
		hub := newHub(t)
		test(t, hub.join().user, hub.join().user, hub.user)
	})
}

// result is an outcome that has been waited for.
type result[T any] struct {
	value T
	err   error
}

func of[T any](f runtime.Future[T]) result[T] {
	value, err := f.Await()
	return result[T]{value, err}
}

func (r result[T]) ok(t testing.TB) T {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	return r.value
}

func (r result[T]) is(t testing.TB, want T) {
	t.Helper()
	if got := r.ok(t); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func (r result[T]) fails(t testing.TB, want error) {
	t.Helper()
	if !errors.Is(r.err, want) {
		t.Fatalf("got the error %v, want %v", r.err, want)
	}
}

func some[V any](value V) shared.Optional[V] { return shared.Optional[V]{Value: value, Found: true} }

// settle returns once all that the user has asked for so far has reached the store.
func (u user) settle(t testing.TB) {
	t.Helper()
	of(shared.NewCounter(u.Scope, "settle").Get()).ok(t)
}

func (u user) lossOf(lock *shared.Lock) runtime.Future[struct{}] {
	lost, complete := runtime.NewPromise[struct{}](u.c)
	lock.OnLost(func(why error) { complete(struct{}{}, why) })
	return runtime.Timeout(lost, patience)
}
