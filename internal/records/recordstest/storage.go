// Package recordstest has a storage in memory, which tests can look into and break.
package recordstest

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Storage is a records.Storage. The zero value is empty, and it is safe for concurrent use.
type Storage struct {
	records sync.Map

	mu      sync.Mutex
	failure error
}

// Fail makes every call return the error, until it is given nil.
func (s *Storage) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

func (s *Storage) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Get returns a record, or nil.
func (s *Storage) Get(key string) []byte {
	value, _ := s.records.Load(key)
	raw, _ := value.([]byte)
	return raw
}

// Put sets a record, whatever Fail has said.
func (s *Storage) Put(key string, raw []byte) { s.records.Store(key, raw) }

// Load is as Caddy's.
func (s *Storage) Load(_ context.Context, key string) ([]byte, error) {
	if err := s.err(); err != nil {
		return nil, err
	}
	if raw := s.Get(key); raw != nil {
		return raw, nil
	}
	return nil, fs.ErrNotExist
}

// Store is as Caddy's.
func (s *Storage) Store(_ context.Context, key string, value []byte) error {
	err := s.err()
	if err == nil {
		s.Put(key, value)
	}
	return err
}

// Delete is as Caddy's.
func (s *Storage) Delete(_ context.Context, key string) error {
	err := s.err()
	if err == nil {
		s.records.Delete(key)
	}
	return err
}

// List is as Caddy's, but always recursive.
func (s *Storage) List(_ context.Context, path string, _ bool) (keys []string, _ error) {
	for key := range s.records.Range {
		if strings.HasPrefix(key.(string), path+"/") {
			keys = append(keys, key.(string))
		}
	}
	slices.Sort(keys)
	return keys, s.err()
}

// Lock locks nothing.
func (s *Storage) Lock(context.Context, string) error { return s.err() }

// Unlock cannot fail.
func (s *Storage) Unlock(context.Context, string) error { return nil }
