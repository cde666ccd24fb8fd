package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/source"
	"hcfs/source/remote"
)

// Put writes a file that others may read, as far as fs.permissions.umask-mode allows.
func (s *Service) Put(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	draft := path.Join(path.Dir(name), source.TempPrefix+rand.Text())
	return s.with(ctx, func(c *session) error {
		if err := c.MkdirAll(path.Dir(name), 0o777&^c.umask); err != nil {
			return err
		}
		err := c.write(ctx, draft, io.NewSectionReader(body, 0, size))
		if err == nil {
			err = c.Rename(draft, name)
		}
		if err != nil {
			_ = c.Remove(draft) // if this fails too, a hidden file is left
		}
		return err
	})
}

func (c *session) write(ctx context.Context, name string, body *io.SectionReader) error {
	defaults, err := c.ServerDefaults()
	if err != nil {
		return err
	}
	w, err := c.CreateFile(name, defaults.Replication, defaults.BlockSize, 0o666&^c.umask)
	if err != nil && strings.Contains(err.Error(), "unexpected key size from KMS") { // the client's error has no type
		return remote.Final(errors.New("its directory is in an encryption zone, where hcfs can write only under keys of 128 bits"))
	}
	if err != nil {
		return err
	}
	stat, err := c.Stat(name)
	if err != nil {
		return err
	}
	if policy := erasurePolicy(stat); policy != "" {
		return remote.Final(fmt.Errorf("its directory is erasure-coded (%s), and hcfs writes only replicated files", policy))
	}
	if _, err := io.CopyN(w, body, body.Size()); err != nil {
		return err
	}
	// The NameNode may not have heard from the DataNodes yet.
	for pause := 2 * time.Millisecond; ; pause *= 2 {
		if err := w.Close(); !hdfs.IsErrReplicating(err) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
