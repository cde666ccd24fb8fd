package main

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"hcfs/catalog"
	"hcfs/fusefs"
	"hcfs/source"
	"hcfs/source/local"
)

type mountFlags struct {
	fusefs.Options
	foreground, prewarm bool
	streamers           []string
	listing             listingFlags
}

func (a *app) mountCommand() *cobra.Command {
	var f mountFlags
	cmd := &cobra.Command{
		Use:   "mount SOURCE MOUNTPOINT",
		Short: "Show a directory, or one file, as plain text and CSV",
		Long: `Mount SOURCE read-only, making MOUNTPOINT if it is missing. Nothing is decoded until it
is read. The command returns once the mount answers.`,
		Example: `  hcfs mount /var/log /tmp/logs
  hcfs mount --prewarm /data/warehouse /mnt/warehouse
  hcfs mount --foreground --cache-size 1GiB events.seq /tmp/events`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			show, err := f.listing.parse()
			if err != nil {
				return err
			}
			parent := inheritParent()
			if parent.pipe == nil && !f.foreground {
				return background(cmd.Context(), f.LogPath, args[0], args[1])
			}
			f.LogPath = parent.log
			err = a.mount(cmd, f, show, args[0], args[1], parent.ready)
			parent.fail(err)
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.foreground, "foreground", false, "stay in the foreground and log to standard error")
	flags.BoolVar(&f.AllowOther, "allow-other", false, "let other users in, each to what the source lets them read")
	flags.BoolVar(&f.QuickStat, "quick-stat", false, "answer stat on an unopened, unindexed view with its source's size, not a scan")
	flags.StringSliceVar(&f.streamers, "streamers", []string{fusefs.DefaultStreamers}, "the `programs` that read without waiting for a size, as names or absolute paths")
	flags.BoolVar(&f.prewarm, "prewarm", false, "index every file in the background, at low priority")
	flags.StringVar(&f.LogPath, "log", "", "the log of a background mount (default: mount.log in hcfs's cache directory)")
	f.listing.add(flags)
	flags.BoolVar(&f.NoExec, "noexec", false, "run no program from the mount, for `mount -o noexec`")
	_ = flags.MarkHidden("noexec")
	return cmd
}

func (a *app) mount(cmd *cobra.Command, f mountFlags, show catalog.Show, from, point string, ready func()) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := a.start(cmd); err != nil {
		return err
	}
	streamers, err := fusefs.ParseStreamers(f.streamers)
	if err != nil {
		return usagef("--streamers: %v", err)
	}
	f.Streamers = streamers
	place, path, err := a.places.locate(ctx, from)
	if err != nil {
		return err
	}
	outer, outerPath := place, path
	place, path, err = a.catalog.Enter(ctx, place, path)
	if err != nil {
		return err
	}
	info, err := place.FS.Stat(ctx, path)
	if err != nil {
		return err
	}
	if point, err = fusefs.Prepare(point); err != nil {
		return err
	}
	switch {
	case place.Remote:
	case place == outer:
		path, err = fence(place, path, info, point, f.AllowOther)
	case source.Within(local.WithoutLinks(outerPath), point): // an archive needs no other fence
		err = errHidesSource
	}
	if err != nil {
		return err
	}
	if source.Within(local.WithoutLinks(a.catalog.Store.Local+"/."), point) {
		return usagef("the index directory cannot be inside the mount point")
	}
	tree, err := a.catalog.Tree(ctx, place, path)
	if err != nil {
		return err
	}
	tree.Show = show
	f.Source, f.Cores, f.Log = place.Prefix+path, a.catalog.Cores, a.catalog.Log
	m, err := fusefs.Serve(tree, point, f.Options)
	if err != nil {
		return err
	}
	f.Log.Info("mounted", "source", f.Source, "on", point)
	if f.prewarm {
		defer prewarm(ctx, cmd, f.Source, point, f.Log)()
	}
	ready()
	return m.Wait(ctx)
}

var errHidesSource = usageError{errors.New("the mount would hide its own source; choose a mount point beside it, or below it")}

// fence keeps the server out of its own mount, and under --allow-other inside its source.
func fence(place *source.Place, path string, info source.Info, point string, confined bool) (string, error) {
	root := local.WithoutLinks(path)
	if !info.Mode.IsDir() {
		// The file keeps the name that it was given, even if that is a link.
		root, confined = local.WithoutLinks(filepath.Dir(path)), false
		path = filepath.Join(root, filepath.Base(path))
	} else {
		path = root
	}
	if source.Within(root, point) {
		return "", errHidesSource
	}
	place.FS = local.FS{Root: root, Confined: confined, Hidden: point}
	return path, nil
}

func unmountCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unmount MOUNTPOINT",
		Aliases: []string{"umount"},
		Short:   "End a mount",
		Example: "  hcfs unmount /tmp/logs",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return fusefs.Unmount(args[0]) },
	}
}
