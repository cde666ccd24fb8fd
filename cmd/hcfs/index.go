package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"hcfs/catalog"
)

func (a *app) indexCommand() *cobra.Command {
	var hadoop, prune bool
	b := &batch{app: a, title: "indexing"}
	b.job = func(ctx context.Context, f catalog.File) (int64, error) {
		size, err := f.Index(ctx)
		if err == nil && hadoop {
			err = a.catalog.WriteHadoopIndex(ctx, f.Entry())
		}
		return size, err
	}
	b.report = func(name string, size int64, listed bool, err error) {
		if listed || b.dry {
			b.resultLine(name, size, err)
		} else if err != nil {
			complain(err)
		}
	}
	cmd := &cobra.Command{
		Use:   "index PATH...",
		Short: "Build indexes ahead of time, so that no reader waits for a scan",
		Long: `Index files, and all files below directories, in parallel. With - as a PATH, read
paths from standard input and print a line for each file: ok, size and path, or
error, cause and path, between tabs.`,
		Example: `  hcfs index /data/logs
  hcfs index /data/warehouse/sales.csv     # the table as one file
  hcfs index --hadoop '/data/*.lzo'
  find /data -mtime -1 -type f | hcfs index -
  hcfs index --prune --index-cap 1GiB`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !prune {
				return usagef("a PATH or --prune is needed")
			}
			if err := a.start(cmd); err != nil {
				return err
			}
			a.checkpointOnSignal()
			a.catalog.Store.Publish = b.skip == "" // --prewarm serves this machine alone
			if err := b.run(cmd.Context(), args); err != nil || !prune {
				return err
			}
			done, err := a.catalog.Store.Prune()
			if err == nil {
				fmt.Fprintf(os.Stderr, "removed %d indexes (%v), kept %d (%v)\n", done.Removed, byteSize(done.RemovedBytes), done.Kept, byteSize(done.KeptBytes))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&hadoop, "hadoop", false, "also write Hadoop's .lzo.index beside each lzop file")
	cmd.Flags().BoolVar(&b.dry, "list", false, "index nothing, but print each file's line, with its stored size")
	cmd.Flags().BoolVar(&prune, "prune", false, "remove the least recently used indexes past --index-cap, and abandoned temporary files")
	cmd.Flags().StringVar(&b.skip, "mount-point", "", "stay out of this directory, for --prewarm")
	_ = cmd.Flags().MarkHidden("mount-point")
	return cmd
}

// checkpointOnSignal stores what the scans have done before a signal ends the process. A second one ends it at once.
func (a *app) checkpointOnSignal() {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		s := <-signals
		signal.Stop(signals)
		a.catalog.Checkpoint()
		_ = syscall.Kill(os.Getpid(), s.(syscall.Signal))
	}()
}

func (a *app) verifyCommand() *cobra.Command {
	var files, bad int
	b := &batch{app: a, title: "verifying"}
	b.job = func(ctx context.Context, f catalog.File) (int64, error) { return f.Verify(ctx) }
	b.report = func(name string, _ int64, _ bool, err error) {
		files++
		if err != nil {
			bad++
			fmt.Fprintln(&a.stdout, printable(name))
			complain(err)
		}
	}
	return &cobra.Command{
		Use:   "verify PATH...",
		Short: "Decode files in full and list the bad ones",
		Long: `Decode files, and all files below directories, to their ends with every checksum on,
trusting no index. Bad files are listed on standard output, and why on standard error.`,
		Example: `  hcfs verify /data/logs > bad.txt`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.start(cmd); err != nil {
				return err
			}
			err := b.run(cmd.Context(), args)
			fmt.Fprintf(os.Stderr, "%d files checked, %d bad\n", files, bad)
			return err
		},
	}
}
