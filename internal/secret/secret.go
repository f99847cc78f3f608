// Package secret keeps the signing secret of a room whose config gives none.
package secret

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/records"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

type record struct {
	Secret string `json:"secret"`
}

var format = records.Format[record]{Version: 1, Check: func(r *record) error {
	if len(r.Secret) < settings.MinSecretLength {
		return errors.New("the secret is too short")
	}
	return nil
}}

// Generated is a room's generated secret. It is not safe for concurrent use.
type Generated struct {
	file *records.File[record]
	// previous signed before current did, if storage failed or was changed.
	current, previous string
}

// For touches no storage.
func For(room string) *Generated {
	return &Generated{file: records.NewFile(records.RoomKey(room, "secret.json"), format)}
}

// Load returns the generated secrets, the one to sign with first. If one is
// needed there always is one, whatever storage does. Otherwise none is created.
func (g *Generated) Load(ctx context.Context, storage records.Storage, log *zap.Logger, needed bool) []string {
	stored, err := g.file.Load(ctx, storage)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err == nil:
	case needed:
		if g.current == "" {
			g.current = rand.Text() + rand.Text()
		}
		if missing {
			stored, err = g.file.Create(ctx, storage, record{g.current})
		}
		if err != nil {
			g.logFailure(log, err)
		}
	case missing:
		// Deleting the record is how an operator who has set `secret` retires this one.
		g.current, g.previous = "", ""
	}
	if err == nil && stored.Secret != g.current {
		g.current, g.previous = stored.Secret, g.current
	}
	return slices.DeleteFunc([]string{g.current, g.previous}, func(s string) bool { return s == "" })
}

func (g *Generated) logFailure(log *zap.Logger, err error) {
	if _, damaged := errors.AsType[*records.DamagedError](err); damaged {
		// The decoder's own error could quote the secret.
		err = fmt.Errorf("the record is damaged or not of version %d, and is left as it is", format.Version)
	}
	log.Error("cannot keep the room's secret in storage, so a restart may lose every seat and place; "+
		"repair the storage and run caddy reload --force, or set `secret`",
		zap.String("key", g.file.Key), zap.Error(err))
}
