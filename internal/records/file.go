// Package records loads and saves everything that rooms keep in Caddy's storage.
//
// Each record carries a version, and each call has a time limit: the deadline of its
// context, or else Timeout. A storage that hangs must not hang a room.
package records

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"
)

// Timeout is how long a call waits for the storage, unless its context has a deadline.
const Timeout = 3 * time.Second

// Storage is the part of Caddy's storage that rooms use.
type Storage interface {
	Load(ctx context.Context, key string) ([]byte, error)
	Store(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
	List(ctx context.Context, path string, recursive bool) ([]string, error)
	Lock(ctx context.Context, name string) error
	Unlock(ctx context.Context, name string) error
}

// RoomKey is where a room keeps the file of that name.
func RoomKey(room, name string) string { return "waiting_room/" + room + "/" + name }

// File is the record under one key. Each call names the storage, since a reload can change it.
// It is safe for concurrent use.
type File[T any] struct {
	Key    string
	format Format[T]

	// turn is held during a write, so that a slow one cannot land after a later one.
	turn chan struct{}
	// unsaved is the latest value, until it has been written.
	unsaved atomic.Pointer[write]
}

type write struct {
	storage Storage
	raw     []byte
}

// NewFile touches no storage.
func NewFile[T any](key string, format Format[T]) *File[T] {
	return &File[T]{Key: key, format: format, turn: make(chan struct{}, 1)}
}

// Load reads the record. The error is fs.ErrNotExist if there is none, and a *DamagedError if it is unusable.
func (f *File[T]) Load(ctx context.Context, storage Storage) (T, error) {
	return limited(ctx, func(ctx context.Context) (T, error) { return f.load(ctx, storage) })
}

func (f *File[T]) load(ctx context.Context, storage Storage) (T, error) {
	raw, err := storage.Load(ctx, f.Key)
	if err != nil {
		return *new(T), err
	}
	return f.format.Decode(raw)
}

// Save is Set and Flush.
func (f *File[T]) Save(ctx context.Context, storage Storage, value T) error {
	f.Set(storage, value)
	return f.Flush(ctx)
}

// Set says what the next Flush writes. It does not wait, so it may be called under a lock.
func (f *File[T]) Set(storage Storage, value T) {
	f.unsaved.Store(&write{storage, f.format.Encode(value)})
}

// Unsaved reports whether the latest value has yet to be written.
func (f *File[T]) Unsaved() bool { return f.unsaved.Load() != nil }

// Flush writes the latest value. A write that is too slow for the caller goes on in the background.
func (f *File[T]) Flush(ctx context.Context) error {
	_, err := limited(ctx, func(ctx context.Context) (any, error) {
		select {
		case f.turn <- struct{}{}:
			defer func() { <-f.turn }()
			return nil, f.writeUnsaved()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	return err
}

func (f *File[T]) writeUnsaved() error {
	const writeTimeout = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	for next := f.unsaved.Load(); next != nil; next = f.unsaved.Load() {
		if err := next.storage.Store(ctx, f.Key, next.raw); err != nil {
			return err
		}
		f.unsaved.CompareAndSwap(next, nil)
	}
	return nil
}

// Create saves the value, unless another instance on the same storage was first. It returns the one that stands.
func (f *File[T]) Create(ctx context.Context, storage Storage, value T) (T, error) {
	return f.locked(ctx, storage, func(ctx context.Context) (T, error) {
		if stored, err := f.load(ctx, storage); !errors.Is(err, fs.ErrNotExist) {
			return stored, err
		}
		return value, storage.Store(ctx, f.Key, f.format.Encode(value))
	})
}

// Take loads the record and deletes it, so that only one instance ever gets it.
func (f *File[T]) Take(ctx context.Context, storage Storage) (T, error) {
	return f.locked(ctx, storage, func(ctx context.Context) (T, error) {
		stored, err := f.load(ctx, storage)
		if err != nil {
			return stored, err
		}
		return stored, storage.Delete(ctx, f.Key)
	})
}

func (f *File[T]) locked(ctx context.Context, storage Storage, call func(context.Context) (T, error)) (T, error) {
	return limited(ctx, func(ctx context.Context) (value T, err error) {
		if err := storage.Lock(ctx, f.Key); err != nil {
			return value, err
		}
		defer func() { err = errors.Join(err, storage.Unlock(context.WithoutCancel(ctx), f.Key)) }()
		return call(ctx)
	})
}

// Delete removes the record, if there is one.
func (f *File[T]) Delete(ctx context.Context, storage Storage) error {
	_, err := limited(ctx, func(ctx context.Context) (any, error) { return nil, storage.Delete(ctx, f.Key) })
	return unlessMissing(err)
}

// List returns the keys in a folder, which need not exist.
func List(ctx context.Context, storage Storage, folder string) ([]string, error) {
	keys, err := limited(ctx, func(ctx context.Context) ([]string, error) { return storage.List(ctx, folder, false) })
	return keys, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// SetAside moves a damaged record to a key of its own, for the operator to look at, and returns that key.
func (f *File[T]) SetAside(ctx context.Context, storage Storage, damaged *DamagedError) (string, error) {
	aside := f.Key + ".damaged-" + time.Now().UTC().Format("20060102T150405")
	_, err := limited(ctx, func(ctx context.Context) (any, error) {
		if err := storage.Store(ctx, aside, damaged.raw); err != nil {
			return nil, err
		}
		return nil, storage.Delete(ctx, f.Key)
	})
	return aside, err
}

// limited gives up on a call at the time limit. Caddy's file storage ignores its context, and a mount can hang.
func limited[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, Timeout)
		defer cancel()
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call(ctx)
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
