package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	pathpkg "path"
	"path/filepath"
	"strings"
	"syscall"

	"hcfs/catalog"
	"hcfs/source"
	"hcfs/source/local"
)

// places turns the paths and URIs of a command line into stores.
type places struct {
	remotes
	catalog *catalog.Catalog // for paths that lead into archives
}

// standardInput is the place of the argument "-".
var standardInput = source.PipePlace(os.Stdin)

// locate returns a store and an absolute path in it. As in Hadoop, a URI's path is not percent-decoded.
func (p *places) locate(_ context.Context, arg string) (*source.Place, string, error) {
	arg, err := fromHar(arg)
	if err != nil {
		return nil, "", err
	}
	scheme, rest, isURI := strings.Cut(arg, ":/")
	host, at, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
	_, isRemote := schemes[strings.ToLower(scheme)]
	switch {
	case isURI && isRemote:
		return p.remotes.locate(arg)
	case !isURI:
	case strings.EqualFold(scheme, "file") && !strings.HasPrefix(rest, "/"):
		arg = "/" + rest
	case strings.EqualFold(scheme, "file") && (host == "" || host == "localhost"):
		arg = "/" + at
	case strings.HasPrefix(rest, "/") && !strings.Contains(scheme, "/"):
		return nil, "", usagef("%s: hcfs reads local paths, and file://, hdfs://, har://, hive://, s3:// and s3a:// URIs", redacted(arg))
	}
	at, err = absolute(arg)
	return local.Place(), at, err
}

// absolute keeps the meaning that the kernel gives to .. after a link.
func absolute(path string) (string, error) {
	if i := strings.LastIndex("/"+path+"/", "/../"); i >= 0 {
		dir, err := filepath.EvalSymlinks(path[:i+2])
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(dir) {
			cwd, err := filepath.Abs(".")
			if err != nil {
				return "", err
			}
			dir = filepath.Join(local.WithoutLinks(cwd), dir)
		}
		path = dir + path[i+2:]
	}
	return filepath.Abs(path)
}

// each calls do for every path that the arguments stand for. It reports failures and goes on.
func (p *places) each(ctx context.Context, args []string, do func(place *source.Place, path string) error) (result error) {
	fails := func(err error) bool {
		if err != nil && !errors.Is(err, errClosedPipe) {
			complain(err)
			result = errReported
		}
		return errors.Is(err, errClosedPipe) || errors.Is(err, errOutput)
	}
	for _, arg := range args {
		place, paths, err := p.expand(ctx, arg)
		if _, usage := errors.AsType[usageError](err); usage {
			return err
		}
		fails(err)
		for _, path := range paths {
			if fails(do(place, path)) {
				return result
			}
		}
	}
	return result
}

// expand treats an argument as a glob only if no file has that very name.
func (p *places) expand(ctx context.Context, arg string) (*source.Place, []string, error) {
	switch arg {
	case "-":
		return standardInput, []string{"standard input"}, nil
	case "":
		return nil, nil, usagef("a path is empty")
	}
	place, path, err := p.locate(ctx, arg)
	if err != nil {
		return nil, nil, err
	}
	if strings.ContainsAny(arg, `*?[{\`) {
		if p.isMissing(ctx, place, path) {
			pattern := path
			if !place.Remote {
				pattern = escapeWorkingDir(path, arg)
			}
			paths, err := p.catalog.Glob(ctx, place, pattern)
			if err != nil && !errors.Is(err, pathpkg.ErrBadPattern) {
				return place, paths, fmt.Errorf("%s: %w", arg, err)
			} else if len(paths) > 0 {
				return place, paths, nil
			}
		}
	}
	return place, []string{path}, nil
}

func (p *places) isMissing(ctx context.Context, place *source.Place, path string) bool {
	place, path, err := p.catalog.Enter(ctx, place, path)
	if err == nil {
		_, err = place.FS.Stat(ctx, path)
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG)
}

// escapeWorkingDir keeps the part of a path that the user did not type from being taken as a pattern.
func escapeWorkingDir(path, arg string) string {
	cut := len(path)
	for cut > 0 && strings.Contains(filepath.Clean(arg), path[cut-1:]) {
		cut--
	}
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(path[:cut]) + path[cut:]
}
