package hdfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/source"
	"hcfs/source/remote"
)

const (
	maxReaders = 32

	// confirmAfter is how long block locations are used without asking whether the
	// file is the same. Only a truncation and then an append can change a block's bytes.
	confirmAfter = time.Second
)

var errStale = remote.Final(source.ErrStale)

// A reader knows where the blocks of one version lie, which saves later reads from asking.
type reader struct {
	blocks *hdfs.FileReader
	name   string
	info   source.Info
	key    *fileKey // nil unless the file is encrypted

	confirmed time.Time // when the file was last found to hold the version
	modTime   time.Time // the file's time then, which an append may have moved on from the version's
}

func (s *Service) Read(ctx context.Context, name string, info source.Info, p []byte, off int64, arrived func(int)) error {
	return s.with(ctx, func(c *session) error {
		r, err := s.reader(c, name, info)
		if err != nil {
			return err
		}
		// The client asks a DataNode for all the rest of a block. Going back hangs up on it.
		defer r.blocks.Seek(0, io.SeekStart) //nolint:errcheck // 0 is always in range
		if _, err := r.blocks.Seek(off, io.SeekStart); err != nil {
			return err
		}
		for have := 0; have < len(p); {
			n, err := r.blocks.Read(p[have:])
			if err == nil && have == 0 {
				err = s.confirm(c, r)
			}
			if err != nil {
				delete(c.readers, name)
				return err
			}
			r.key.decrypt(p[have:have+n], off+int64(have))
			have += n
			s.samples.note(info, p[:have], off)
			arrived(have)
		}
		return nil
	})
}

func (s *Service) reader(c *session, name string, info source.Info) (*reader, error) {
	if r := c.readers[name]; r != nil && r.info.SameBytes(info) {
		return r, nil
	}
	stat, err := c.Stat(name)
	if err != nil {
		return nil, err
	}
	if !version(statusOf(stat)).SameFile(info) {
		return nil, errStale
	}
	if policy := erasurePolicy(stat); policy != "" {
		return nil, remote.Final(fmt.Errorf("it is erasure-coded (%s), which hcfs cannot read; copy it to a replicated directory", policy))
	}
	key, err := c.keyOf(statusOf(stat))
	if err != nil {
		return nil, err
	}
	r := &reader{name: name, info: info, key: key, modTime: info.ModTime}
	if err := s.checkVersion(c, r, stat); err != nil {
		return nil, err
	}
	r.blocks = openBlocks(c.Client, name, stat, info.Size)
	if c.readers == nil || len(c.readers) == maxReaders {
		c.readers = map[string]*reader{}
	}
	c.readers[name] = r
	return r, nil
}

// confirm follows a read. The first one looks blocks up by path, which may be another file's by then.
func (s *Service) confirm(c *session, r *reader) error {
	if time.Since(r.confirmed) < confirmAfter {
		return nil
	}
	stat, err := c.Stat(r.name)
	if err != nil {
		return err
	}
	if err := s.checkVersion(c, r, stat); err != nil {
		return err
	}
	r.confirmed = time.Now()
	return nil
}

// checkVersion fails with ErrStale unless the file still starts with r's version.
//
// A flush leaves a file's time alone, and a truncation does not. So a file with
// the same time can only have grown. One with another time has been closed, or
// truncated and perhaps filled again, and only its bytes can tell which.
func (s *Service) checkVersion(c *session, r *reader, stat fs.FileInfo) error {
	now := version(statusOf(stat))
	if !now.SameFile(r.info) {
		return errStale
	}
	if now.ModTime.Equal(r.modTime) {
		return nil
	}
	if now.Size < r.info.Size {
		status, err := c.visibleStatus(r.name)
		if err != nil {
			return err
		}
		if int64(status.GetLength()) < r.info.Size {
			return errStale
		}
	}
	if sample, ok := s.samples.of(r.info); ok {
		blocks := openBlocks(c.Client, r.name, stat, r.info.Size)
		defer blocks.Close()
		p, off := make([]byte, sample.size), sample.end-int64(sample.size)
		if _, err := blocks.ReadAt(p, off); err != nil {
			return err
		}
		r.key.decrypt(p, off)
		if !sample.matches(p) {
			return errStale
		}
	}
	r.modTime = now.ModTime
	return nil
}

// erasurePolicy is empty for a replicated file. The client would take a striped one's first cells for its bytes.
func erasurePolicy(stat fs.FileInfo) string {
	policy := statusOf(stat).GetEcPolicy()
	if policy == nil {
		return ""
	}
	if policy.GetName() != "" {
		return policy.GetName()
	}
	// The NameNode sends only the number of a built-in policy.
	builtIn := map[uint32]string{1: "RS-6-3-1024k", 2: "RS-3-2-1024k", 3: "RS-LEGACY-6-3-1024k", 4: "XOR-2-1-1024k", 5: "RS-10-4-1024k"}
	if name, ok := builtIn[policy.GetId()]; ok {
		return name
	}
	return fmt.Sprint("policy ", policy.GetId())
}
