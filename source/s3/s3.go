// Package s3 is a remote.Store for one bucket of Amazon S3, or of a server that speaks its protocol.
//
// A bucket has keys and no directories. A path is a file if it is a key, and a
// directory if keys start with it and a slash. names.go has the cases in between.
//
// A version is the ETag that a HEAD or a GET sends, and every read asks for that
// version. An object with no ETag is known by its size and time.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"hcfs/source"
	"hcfs/source/remote"
)

// Options hold what the AWS variables and profiles do not.
type Options struct {
	Anonymous     bool // send no credentials, and look for none
	RequesterPays bool // accept the charges of a Requester Pays bucket

	// Objects have no owner or mode, and are shown with these.
	UID, GID uint32
	Umask    fs.FileMode
}

// A Bucket is safe for concurrent use.
type Bucket struct {
	name string
	connector
	etagsAgree atomic.Pointer[bool] // between listings and GETs; nil until that is known
}

var _ interface {
	remote.Store
	remote.Settler
} = (*Bucket)(nil)

// New reads no configuration and makes no request: the first call does.
func New(bucket string, opts Options) *Bucket {
	return &Bucket{name: bucket, connector: connector{opts: opts}}
}

func (b *Bucket) Stat(ctx context.Context, path string) (info source.Info, err error) {
	err = b.atKey(ctx, path, func(client *s3.Client, key string) error {
		isAlias := key != path[1:] && strings.HasSuffix(path, aliasMark)
		if key == "" || isMarker(key) || isAlias {
			info, err = b.statDir(ctx, client, key)
		} else {
			info, err = b.statEither(ctx, client, key)
		}
		return err
	})
	return info, err
}

func (b *Bucket) statDir(ctx context.Context, client *s3.Client, key string) (source.Info, error) {
	p, err := b.nextPage(ctx, client, key, "", new(int32(1)))
	if err != nil {
		return source.Info{}, err
	}
	if p.isEmpty() && key != "" {
		return source.Info{}, errMissing
	}
	return b.dirInfo(key), nil
}

// statEither looks for an object, and then for a directory.
func (b *Bucket) statEither(ctx context.Context, client *s3.Client, key string) (source.Info, error) {
	file, fileErr := b.head(ctx, client, key)
	if file.Size > 0 || fileErr != nil && !remote.IsFinal(fileErr) {
		return file, fileErr
	}
	// An empty object may be a directory's marker. And a policy may let a
	// prefix be listed, yet refuse to say that it is no key.
	dir, dirErr := b.statDir(ctx, client, key)
	switch {
	case errors.Is(dirErr, fs.ErrPermission) && !errors.Is(fileErr, fs.ErrPermission):
		return file, fileErr
	case !errors.Is(dirErr, errMissing):
		return dir, dirErr
	case fileErr == nil, errors.Is(fileErr, errMissing):
		return file, fileErr
	}
	// The reply to a HEAD has no body to say why it was refused. That to a GET has.
	reply, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key, Range: new("bytes=0-0")})
	if err != nil {
		return source.Info{}, b.explain(err)
	}
	reply.Body.Close()
	return b.head(ctx, client, key) // the cause has gone
}

func (b *Bucket) head(ctx context.Context, client *s3.Client, key string) (source.Info, error) {
	reply, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return source.Info{}, b.explain(err)
	}
	return b.fileInfo(reply.ContentLength, reply.LastModified, reply.ETag), nil
}

func (b *Bucket) Read(ctx context.Context, path string, info source.Info, p []byte, off int64, arrived func(int)) error {
	return b.atKey(ctx, path, func(client *s3.Client, key string) error {
		span := fmt.Sprintf("%d-%d", off, off+int64(len(p))-1)
		ask := &s3.GetObjectInput{Bucket: &b.name, Key: &key, Range: new("bytes=" + span)}
		if info.ID != "" {
			ask.IfMatch = new(`"` + info.ID + `"`)
		}
		reply, err := client.GetObject(ctx, ask)
		if err != nil {
			return b.explain(err)
		}
		defer reply.Body.Close()
		if err := checkVersion(reply, info); err != nil {
			return err
		}
		got, want := aws.ToString(reply.ContentRange), fmt.Sprintf("bytes %s/%d", span, info.Size)
		whole := got == "" && int64(len(p)) == info.Size && aws.ToInt64(reply.ContentLength) == info.Size
		if got != want && !whole {
			return remote.Final(fmt.Errorf("asked for %s, but the server sent the range %q", want, got))
		}
		for have := 0; have < len(p); {
			n, err := reply.Body.Read(p[have:])
			have += n
			arrived(have)
			if err != nil && have < len(p) {
				return err
			}
		}
		return nil
	})
}

// checkVersion is needed because not every server heeds If-Match, or has ETags.
func checkVersion(reply *s3.GetObjectOutput, info source.Info) error {
	if info.ID != "" {
		if versionOf(reply.ETag) != info.ID {
			return errStale
		}
		return nil
	}
	if !wholeSeconds(reply.LastModified).Equal(info.ModTime) {
		return errStale
	}
	// Until the object's second is over, another could take its place with the same time.
	now, known := awsmiddleware.GetServerTime(reply.ResultMetadata)
	if known && now.Sub(info.ModTime).Abs() <= time.Second {
		return errors.New("it has no ETag, and is too new to be told from another version by its time")
	}
	return nil
}

func (b *Bucket) Put(ctx context.Context, path string, body io.ReaderAt, size int64) error {
	client, err := b.connect(ctx)
	if err != nil {
		return err
	}
	_, err = client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &b.name, Key: new(path[1:]), Body: io.NewSectionReader(body, 0, size), ContentLength: &size,
	})
	return b.explain(err)
}

// atKey calls do with a path's key. If that is missing and the path may hold
// a directory's alias (see aliasMark), it calls do again with the key that the alias stands for.
func (b *Bucket) atKey(ctx context.Context, path string, do func(*s3.Client, string) error) error {
	client, err := b.connect(ctx)
	if err != nil {
		return err
	}
	err = do(client, path[1:])
	if errors.Is(err, errMissing) && withoutAliases(path) != path {
		return do(client, withoutAliases(path)[1:])
	}
	return err
}

func (b *Bucket) fileInfo(size *int64, modified *time.Time, etag *string) source.Info {
	return source.Info{
		Size: aws.ToInt64(size), ModTime: wholeSeconds(modified), ID: versionOf(etag),
		Mode: 0o666 &^ b.opts.Umask, UID: b.opts.UID, GID: b.opts.GID,
	}
}

func (b *Bucket) dirInfo(key string) source.Info {
	return source.Info{ModTime: time.Unix(0, 0), ID: key + "/", Mode: fs.ModeDir | 0o777&^b.opts.Umask, UID: b.opts.UID, GID: b.opts.GID}
}

// wholeSeconds is needed because a listing may be more exact than a HEAD, and both must give one version.
func wholeSeconds(t *time.Time) time.Time { return time.Unix(aws.ToTime(t).Unix(), 0) }

func versionOf(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }
