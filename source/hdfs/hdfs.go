// Package hdfs is a remote.Store for one HDFS name service, through colinmarc/hdfs.
//
// That client takes no context and is not safe for concurrent use. So each call
// has a session to itself, which is cancelled by cutting its connections and is
// thrown away after any failure. A new session reads the configuration and the
// ticket again, and starts at the next NameNode.
//
// A version is a file's id, time and visible length (see list.go). It stays
// readable while the file grows (see checkVersion).
package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/source/remote"
)

// Options hold what Hadoop's configuration does not.
type Options struct {
	Keytab, Principal string // instead of the ticket cache

	// Silence is how long to wait for a connection, or for a DataNode, before the next server is tried.
	Silence time.Duration
}

// A Service is safe for concurrent use.
type Service struct {
	pool
	owners  owners
	samples samples
}

var _ remote.Store = (*Service)(nil)

// New takes a name service, a NameNode's host and port, or "" for fs.defaultFS.
// It reads no configuration and makes no request: the first call does.
func New(authority string, opts Options) *Service {
	return &Service{pool: pool{authority: authority, opts: opts}}
}

// explain marks the NameNode's answers that are final. It compares errors
// with ==, because an errno from the network, which errors.Is would match, is not about the file.
func explain(err error) error {
	if failed, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the client's own wrapping
		err = failed.Err
	}
	if err == fs.ErrNotExist || err == fs.ErrPermission || err == fs.ErrInvalid { //nolint:errorlint // see above
		return remote.Final(err)
	}
	switch class, message := exceptionOf(err); class {
	case "":
		return err
	case "InvalidPathException", "ParentNotDirectoryException", "FileNotFoundException":
		return remote.Final(fs.ErrNotExist)
	case "AccessControlException":
		return remote.Final(fmt.Errorf("%w (%s)", fs.ErrPermission, message))
	case "DSQuotaExceededException", "NSQuotaExceededException", "HadoopIllegalArgumentException":
		return remote.Final(errors.New(message))
	default:
		return fmt.Errorf("%w: %s", err, message)
	}
}

// exceptionOf returns the class, without its package, and the message of the Java exception behind an error, if there is one.
func exceptionOf(err error) (class, message string) {
	thrown, ok := errors.AsType[interface {
		error
		hdfs.Error
	}](err)
	if !ok {
		return "", ""
	}
	message, _, _ = strings.Cut(thrown.Message(), "\n")
	return strings.TrimPrefix(path.Ext(thrown.Exception()), "."), message
}
