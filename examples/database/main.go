// Database keeps notes in SQLite. The calls of database/sql block, so they are made in a worker.
//
//	cd examples/database && go run .
//	curl -d 'charge the battery' localhost:8080/notes
//	curl localhost:8080/notes/1
package main

import (
	"database/sql"
	"errors"
	"net/http"

	_ "modernc.org/sqlite"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/examples/internal/web"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

var add, find = bus.NewTopic[string]("notes.add"), bus.NewTopic[string]("notes.find")

var app = launch.App{Verticles: []launch.Verticle{
	{Spec: runtime.Spec{Name: "store", Worker: true}, New: func() runtime.Verticle { return &store{File: "notes.db"} }},
	{Spec: runtime.Spec{Name: "front"}, New: runtime.Use(runtime.Func(front))},
}}

func main() { launch.Main(app) }

type store struct {
	File string // from the config
	db   *sql.DB
}

func (s *store) Start(c *runtime.Context) (err error) {
	if err = c.Config(s); err != nil {
		return err
	}
	if s.db, err = sql.Open("sqlite", s.File); err != nil {
		return err
	}
	if _, err = s.db.Exec("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL)"); err != nil {
		return errors.Join(err, s.db.Close())
	}
	add.Subscribe(c, query[int64](s.db, "INSERT INTO notes (text) VALUES (?) RETURNING id"))
	find.Subscribe(c, query[string](s.db, "SELECT text FROM notes WHERE id = ?"))
	return nil
}

func (s *store) Stop(*runtime.Context) error { return s.db.Close() }

// query answers each message with the one value that a statement gives for its body.
func query[T any](db *sql.DB, statement string) func(bus.Message[string]) {
	return func(m bus.Message[string]) {
		var value T
		switch err := db.QueryRow(statement, m.Body).Scan(&value); {
		case errors.Is(err, sql.ErrNoRows):
			m.Fail(http.StatusNotFound, "no such note")
		case err != nil:
			m.Fail(-1, err.Error())
		default:
			m.Reply(value)
		}
	}
}

func front(c *runtime.Context) error {
	return web.Serve(c, map[string]func(*network.Request){
		"POST /notes":     func(r *network.Request) { network.Answer(r, runtime.Ask[int64](c, add, string(r.Body))) },
		"GET /notes/{id}": func(r *network.Request) { network.Answer(r, runtime.Ask[string](c, find, r.PathValue("id"))) },
	})
}
