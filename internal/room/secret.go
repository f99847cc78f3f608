package room

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

const secretVersion = 1

type secretRecord struct {
	Version int    `json:"version"`
	Secret  string `json:"secret"`
}

// generatedSecret is the secret of a room whose config gives none.
type generatedSecret struct {
	// previous signed before current did, if storage failed or was changed.
	current, previous string
}

// load returns the generated secrets, the one to sign with first. If one is
// needed there always is one, whatever storage does. Otherwise none is created.
func (g *generatedSecret) load(ctx context.Context, room string, host Host, needed bool) []string {
	storage, key := host.Storage, storageKey(room, "secret.json")

	stored, err := within(ctx, func() (string, error) { return readSecret(ctx, storage, key) })
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err == nil:
	case needed:
		if g.current == "" {
			g.current = rand.Text() + rand.Text()
		}
		if missing {
			candidate := g.current
			stored, err = within(ctx, func() (string, error) { return createSecret(ctx, storage, key, candidate) })
		}
		if err != nil {
			host.Log.Error("cannot keep the room's secret in storage, so a restart may lose every seat and place; repair the storage and run caddy reload --force, or set `secret`",
				zap.String("key", key), zap.Error(err))
		}
	case missing:
		// Deleting the record is how an operator who has set `secret` retires this one.
		*g = generatedSecret{}
	}
	if err == nil && stored != g.current {
		g.current, g.previous = stored, g.current
	}
	return slices.DeleteFunc([]string{g.current, g.previous}, func(s string) bool { return s == "" })
}

func readSecret(ctx context.Context, storage Storage, key string) (string, error) {
	raw, err := storage.Load(ctx, key)
	if err != nil {
		return "", err
	}
	var record secretRecord
	// The decoder's own error could quote the secret.
	if json.Unmarshal(raw, &record) != nil || record.Version != secretVersion || len(record.Secret) < settings.MinSecretLength {
		return "", fmt.Errorf("the record is damaged or not of version %d, and is left as it is", secretVersion)
	}
	return record.Secret, nil
}

// createSecret stores the candidate, unless another instance on the same storage was first.
func createSecret(ctx context.Context, storage Storage, key, candidate string) (secret string, err error) {
	if err := storage.Lock(ctx, key); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, storage.Unlock(context.WithoutCancel(ctx), key)) }()
	if stored, err := readSecret(ctx, storage, key); !errors.Is(err, fs.ErrNotExist) {
		return stored, err
	}
	raw, err := json.Marshal(secretRecord{Version: secretVersion, Secret: candidate})
	if err != nil {
		return "", err
	}
	return candidate, storage.Store(ctx, key, raw)
}
