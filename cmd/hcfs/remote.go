package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"hcfs/catalog"
	"hcfs/dataset/warehouse"
	"hcfs/source"
	"hcfs/source/hdfs"
	"hcfs/source/metastore"
	"hcfs/source/remote"
	"hcfs/source/s3"
)

// remoteMemory holds what has been fetched from all stores, and is on top of --cache-size.
const remoteMemory = 48 << 20

// remotes makes one place for each bucket and name service.
type remotes struct {
	ttl, timeout time.Duration
	s3           s3.Options
	hdfs         hdfs.Options

	// anywhere finds the locations that a metastore names, which may be local.
	anywhere func(ctx context.Context, uri string) (*source.Place, string, error)

	mu    sync.Mutex
	cache *remote.Cache
	known map[string]*source.Place
}

func (r *remotes) addFlags(flags *pflag.FlagSet) {
	r.s3.Umask = 0o077
	flags.DurationVar(&r.ttl, "remote-ttl", 10*time.Second, "how long a change on HDFS or S3 may take to show")
	flags.DurationVar(&r.timeout, "remote-timeout", 30*time.Second, "how long to retry HDFS, S3 or a metastore without progress")
	flags.BoolVar(&r.s3.Anonymous, "anonymous", false, "read S3 without credentials")
	flags.BoolVar(&r.s3.RequesterPays, "requester-pays", false, "accept the charges for reading a Requester Pays bucket")
	flags.Uint32Var(&r.s3.UID, "uid", uint32(os.Getuid()), "the owner that S3 objects show")
	flags.Uint32Var(&r.s3.GID, "gid", uint32(os.Getgid()), "the group that S3 objects show")
	flags.Var((*octal)(&r.s3.Umask), "umask", "the permissions that S3 objects do not show")
	flags.StringVar(&r.hdfs.Keytab, "keytab", "", "log in to HDFS and the metastore with this Kerberos keytab, not the ticket cache")
	flags.StringVar(&r.hdfs.Principal, "principal", "", "the principal to log in as (default: the keytab's first)")
}

// A scheme is a kind of remote store, as a URI names it.
type scheme struct {
	needsBucket bool // the authority is a bucket's name, and cannot be left out
	appends     bool
	connect     func(r *remotes, authority string, opts remote.Options) source.FS
}

// schemes has a row for each store but the local disk.
var schemes = map[string]scheme{
	"hdfs": {connect: (*remotes).connectHDFS, appends: true},
	"s3":   {connect: (*remotes).connectS3, needsBucket: true},
	"s3a":  {connect: (*remotes).connectS3, needsBucket: true},
	"hive": {connect: (*remotes).connectHive},
}

func (r *remotes) connectS3(bucket string, opts remote.Options) source.FS {
	return remote.New(s3.New(bucket, r.s3), opts)
}

func (r *remotes) connectHDFS(authority string, opts remote.Options) source.FS {
	return remote.New(hdfs.New(authority, r.login()), opts)
}

func (r *remotes) connectHive(authority string, opts remote.Options) source.FS {
	return &warehouse.Warehouse{Client: metastore.New(authority, r.login(), opts), Prefix: opts.Name, Locate: r.anywhere}
}

// metastore returns the one that hive-site.xml names, if it does.
func (r *remotes) metastore() catalog.Metastore { return r.place("hive", "").FS.(catalog.Metastore) }

func (r *remotes) login() hdfs.Options {
	opts := r.hdfs
	opts.Silence = r.timeout / 6 // three replicas fit in one attempt
	if opts.Keytab != "" {
		// It is read again after a background mount has left its directory.
		opts.Keytab, _ = filepath.Abs(opts.Keytab)
	}
	return opts
}

// locate takes a URI with one of the schemes. Hadoop's hdfs:/path is hdfs:///path.
func (r *remotes) locate(uri string) (*source.Place, string, error) {
	name, at, _ := strings.Cut(uri, ":")
	name, authority := strings.ToLower(name), ""
	if rest, ok := strings.CutPrefix(at, "//"); ok {
		authority, at, _ = strings.Cut(rest, "/")
	}
	switch {
	case redacted(uri) != uri:
		return nil, "", usagef("%s: a URI cannot hold a user or a secret; put them in the environment", redacted(uri))
	case schemes[name].needsBucket && (authority == "" || strings.ContainsAny(authority, ":?#")):
		return nil, "", usagef("%s: write %s://BUCKET/KEY, and any endpoint in AWS_ENDPOINT_URL", uri, name)
	case r.timeout <= 0 || r.ttl < 0:
		return nil, "", usagef("--remote-timeout has to be positive, and --remote-ttl cannot be negative")
	}
	return r.place(name, authority), path.Clean("/" + at), nil
}

func (r *remotes) place(scheme, authority string) *source.Place {
	prefix := scheme + "://" + authority
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.cache, r.known = remote.NewCache(remoteMemory), map[string]*source.Place{}
	}
	if r.known[prefix] == nil {
		files := schemes[scheme].connect(r, authority, remote.Options{Name: prefix, Timeout: r.timeout, Believe: r.ttl / 2, Cache: r.cache})
		r.known[prefix] = &source.Place{FS: files, Prefix: prefix, Remote: true, Appends: schemes[scheme].appends, Freshness: r.ttl / 2}
	}
	return r.known[prefix]
}

// redacted hides a URI's user and password. A secret key may hold slashes, so a
// colon that no port follows counts too, and all up to the last @ goes.
func redacted(arg string) string {
	scheme, rest, isURI := strings.Cut(arg, "://")
	last := strings.LastIndex(rest, "@")
	if !isURI || last < 0 || strings.Contains(scheme, "/") {
		return arg
	}
	authority, _, _ := strings.Cut(rest, "/")
	takesPort := strings.EqualFold(scheme, "hdfs") || strings.EqualFold(scheme, "hive")
	_, port, hasPort := strings.Cut(authority[strings.LastIndexAny(authority, "],")+1:], ":")
	_, notPort := strconv.ParseUint(port, 10, 16)
	if strings.Contains(authority, "@") || hasPort && (notPort != nil || !takesPort) {
		return scheme + "://***" + rest[last:]
	}
	return arg
}

// An octal is a flag such as 022.
type octal fs.FileMode

func (o octal) String() string { return "0" + strconv.FormatUint(uint64(o), 8) }
func (octal) Type() string     { return "octal" }

func (o *octal) Set(text string) error {
	n, err := strconv.ParseUint(text, 8, 9)
	if *o = octal(n); err != nil {
		return errors.New("want a mask such as 022")
	}
	return nil
}
