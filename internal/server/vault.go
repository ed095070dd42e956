package server

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/handrail/handrail/internal/atomicfile"
	"github.com/handrail/handrail/internal/remote"
	"github.com/handrail/handrail/internal/store"
)

// A vault keeps a server's secrets by name.
type vault interface {
	// get returns "" for a secret that was never put.
	get(name string) (string, error)
	// put keeps an earlier secret, unless it is to replace it.
	put(name, secret string, replace bool) error
	// place tells a person where a secret is.
	place(name string) string
}

// A folder has a file for each secret.
type folder string

func (f folder) place(name string) string { return filepath.Join(string(f), name) }

func (f folder) get(name string) (string, error) {
	secret, err := remote.ReadToken(f.place(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return secret, err
}

func (f folder) put(name, secret string, replace bool) error {
	write := atomicfile.Create
	if replace {
		write = atomicfile.Replace
	}
	return write(f.place(name), []byte(secret+"\n"), 0o600)
}

// A database gives all replicas the same secrets.
type database struct{ *store.Store }

func (database) place(string) string { return "the database" }

func (d database) get(name string) (string, error) {
	db := d.View(context.Background(), "")
	return db.Token(name), db.Err()
}

func (d database) put(name, secret string, replace bool) error {
	return d.Update(context.Background(), "token "+name, func(db *store.Session) error {
		if replace || db.Token(name) == "" {
			db.SetToken(name, secret)
		}
		return nil
	})
}
