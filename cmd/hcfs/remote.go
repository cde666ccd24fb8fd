package main

import (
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
	"hcfs/source/hdfs"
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

	mu    sync.Mutex
	cache *remote.Cache
	known map[string]*catalog.Place
}

func (r *remotes) addFlags(flags *pflag.FlagSet) {
	r.s3.Umask = 0o077
	flags.DurationVar(&r.ttl, "remote-ttl", 10*time.Second, "how long a change on HDFS or S3 may take to show")
	flags.DurationVar(&r.timeout, "remote-timeout", 30*time.Second, "how long to retry HDFS or S3 without progress")
	flags.BoolVar(&r.s3.Anonymous, "anonymous", false, "read S3 without credentials")
	flags.BoolVar(&r.s3.RequesterPays, "requester-pays", false, "accept the charges for reading a Requester Pays bucket")
	flags.Uint32Var(&r.s3.UID, "uid", uint32(os.Getuid()), "the owner that S3 objects show")
	flags.Uint32Var(&r.s3.GID, "gid", uint32(os.Getgid()), "the group that S3 objects show")
	flags.Var((*octal)(&r.s3.Umask), "umask", "the permissions that S3 objects do not show")
	flags.StringVar(&r.hdfs.Keytab, "keytab", "", "log in to HDFS with this Kerberos keytab, not the ticket cache")
	flags.StringVar(&r.hdfs.Principal, "principal", "", "the principal to log in as (default: the keytab's first)")
}

func isRemote(scheme string) bool {
	scheme = strings.ToLower(scheme)
	return scheme == "hdfs" || scheme == "s3" || scheme == "s3a"
}

// locate takes a URI for which isRemote holds. Hadoop's hdfs:/path is hdfs:///path.
func (r *remotes) locate(uri string) (*catalog.Place, string, error) {
	scheme, at, _ := strings.Cut(uri, ":")
	scheme, authority := strings.ToLower(scheme), ""
	if rest, ok := strings.CutPrefix(at, "//"); ok {
		authority, at, _ = strings.Cut(rest, "/")
	}
	switch {
	case redacted(uri) != uri:
		return nil, "", usagef("%s: a URI cannot hold a user or a secret; put them in the environment", redacted(uri))
	case scheme != "hdfs" && (authority == "" || strings.ContainsAny(authority, ":?#")):
		return nil, "", usagef("%s: write %s://BUCKET/KEY, and any endpoint in AWS_ENDPOINT_URL", uri, scheme)
	case r.timeout <= 0 || r.ttl < 0:
		return nil, "", usagef("--remote-timeout has to be positive, and --remote-ttl cannot be negative")
	}
	return r.place(scheme, authority), path.Clean("/" + at), nil
}

func (r *remotes) place(scheme, authority string) *catalog.Place {
	prefix := scheme + "://" + authority
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.cache, r.known = remote.NewCache(remoteMemory), map[string]*catalog.Place{}
	}
	if r.known[prefix] == nil {
		var store remote.Store = s3.New(authority, r.s3)
		if scheme == "hdfs" {
			r.hdfs.Silence = r.timeout / 6 // three replicas fit in one attempt
			if r.hdfs.Keytab != "" {       // it is read again after a background mount has left its directory
				r.hdfs.Keytab, _ = filepath.Abs(r.hdfs.Keytab)
			}
			store = hdfs.New(authority, r.hdfs)
		}
		files := remote.New(store, remote.Options{Name: prefix, Timeout: r.timeout, Believe: r.ttl / 2, Cache: r.cache})
		r.known[prefix] = &catalog.Place{FS: files, Prefix: prefix, Freshness: r.ttl / 2}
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
	_, port, hasPort := strings.Cut(authority[strings.LastIndex(authority, "]")+1:], ":")
	_, notPort := strconv.ParseUint(port, 10, 16)
	if strings.Contains(authority, "@") || hasPort && (notPort != nil || !strings.EqualFold(scheme, "hdfs")) {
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
