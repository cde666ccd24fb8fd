package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcfs/catalog"
	"hcfs/index"
)

const (
	minCache = 16 << 20

	// Beside the cache, the heap holds decoders and their buffers.
	workingMemory = 112 << 20
	memoryPerCore = 16 << 20
)

// app is what the commands share.
type app struct {
	indexDir  string
	indexCap  byteSize
	cacheSize byteSize
	ignoreCRC bool
	places    places

	running bool // the command line has been accepted
	stdout  output
	catalog *catalog.Catalog
}

func (a *app) addFlags(flags *pflag.FlagSet) {
	a.indexCap, a.cacheSize = index.DefaultCap, catalog.DefaultCacheSize
	flags.StringVar(&a.indexDir, "index-dir", "", "where indexes are kept (default: hcfs in your cache directory)")
	flags.Var(&a.indexCap, "index-cap", "the most that the index directory holds; the least recently used go first")
	flags.Var(&a.cacheSize, "cache-size", "memory for decoded text, footers and dictionaries")
	flags.BoolVar(&a.ignoreCRC, "ignore-crc", false, "do not check Hadoop's .crc files (also -ignoreCrc); a format's own checksums stay on")
	a.places.addFlags(flags)
}

// start sets up the catalog, and the Go runtime for it.
func (a *app) start(cmd *cobra.Command) error {
	if a.cacheSize < minCache {
		return usagef("--cache-size has to be at least %v", byteSize(minCache))
	}
	a.places.anywhere = a.places.locate
	store, err := a.store(cmd)
	if err != nil {
		return err
	}
	cores := runtime.GOMAXPROCS(0)
	// With a P for each decoder only, a request would wait up to 10 ms for one to be preempted.
	runtime.GOMAXPROCS(2*cores + 2)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(a.cacheSize) + workingMemory + memoryPerCore*int64(cores))
	}
	a.catalog = catalog.New(catalog.Options{
		Store: store, CacheSize: int64(a.cacheSize), Cores: cores, IgnoreCRC: a.ignoreCRC,
		Log: slog.New(slog.NewTextHandler(os.Stderr, nil)), Metastore: a.places.metastore(),
	})
	a.places.catalog = a.catalog
	return nil
}

func (a *app) store(cmd *cobra.Command) (*index.Store, error) {
	store := &index.Store{Local: cacheDir(), Cap: int64(a.indexCap)}
	if a.indexDir == "" {
		return store, nil
	}
	place, dir, err := a.places.locate(cmd.Context(), a.indexDir)
	if err != nil {
		return nil, fmt.Errorf("--index-dir: %w", err)
	}
	if !place.Remote {
		store.Local = dir
	} else {
		store.Shared = &index.Dir{FS: place.FS, Path: dir}
	}
	return store, nil
}

// cacheDir also works under mount(8) and systemd, which set no HOME.
func cacheDir() string {
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "hcfs")
	}
	if u, err := user.Current(); err == nil && u.HomeDir != "" {
		return filepath.Join(u.HomeDir, ".cache", "hcfs")
	}
	return ""
}

func (a *app) close() {
	if a.catalog != nil {
		a.catalog.Flush()
	}
}

// A byteSize is a flag such as 256MiB.
type byteSize int64

func (b byteSize) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(b)), " ", "") }
func (byteSize) Type() string     { return "size" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if *b = byteSize(n); err != nil || *b < 0 {
		return errors.New("want a size such as 4096, 10MB or 256MiB")
	}
	return nil
}

// printable keeps a name or a file's metadata from acting on a terminal, or forging a line.
func printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(text[:n])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:n]), `"`))
		}
		text = text[n:]
	}
	return b.String()
}
