package source

import (
	"context"
	"errors"
	"io/fs"
	"testing"
)

// modes is a store that, like a remote one, has only mode bits to go by.
type modes struct {
	FS
	infos map[string]Info
}

func (m modes) Stat(_ context.Context, path string) (Info, error) { return m.infos[path], nil }

func TestPermitByModeBits(t *testing.T) {
	store := modes{infos: map[string]Info{
		"/":           {Mode: 0o755},
		"/owner":      {Mode: 0o600, UID: 7},
		"/group":      {Mode: 0o640, GID: 9},
		"/barred":     {Mode: 0o604, GID: 9},
		"/vault":      {Mode: 0o700},
		"/vault/file": {Mode: 0o644},
	}}
	member, stranger, unknown := &User{UID: 7, GID: 7, Groups: []int{9}}, &User{UID: 8, GID: 8}, &User{UID: 8, GID: 8, GroupsUnknown: true}
	for name, want := range map[string][4]bool{
		"/owner": {true, false, false, true}, "/group": {true, false, false, true},
		"/barred": {false, true, false, true}, "/vault/file": {false, false, false, true}, "/": {true, true, true, true},
	} {
		for i, who := range []*User{member, stranger, unknown, nil} {
			if err := As(store, who, "").Permit(t.Context(), name, store.infos[name], Read); (err == nil) != want[i] {
				t.Errorf("user %+v reading %s: %v", who, name, err)
			}
		}
	}
	guest := As(store, stranger, "")
	_, statErr := guest.Stat(t.Context(), "/vault/file")
	_, listErr := guest.List(t.Context(), "/vault")
	if !errors.Is(statErr, fs.ErrPermission) || !errors.Is(listErr, fs.ErrPermission) {
		t.Errorf("in a closed directory, Stat gave %v and List %v", statErr, listErr)
	}
}
