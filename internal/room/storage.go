package room

import (
	"context"
	"time"
)

// Storage is the part of Caddy's storage that a room uses.
type Storage interface {
	Load(ctx context.Context, key string) ([]byte, error)
	Store(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
	Lock(ctx context.Context, name string) error
	Unlock(ctx context.Context, name string) error
}

const storageTimeout = 3 * time.Second

func storageKey(room, file string) string { return "waiting_room/" + room + "/" + file }

// within gives up on a call when ctx ends. Caddy's file storage ignores the context, and a mount can hang.
func within[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
