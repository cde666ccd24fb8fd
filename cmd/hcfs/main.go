// Command hcfs shows compressed logs, SequenceFiles and ORC, Parquet and Avro
// tables as plain text and CSV, through a FUSE mount or on standard output.
//
// This package holds only flags, progress and exit codes.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	statusFailed = 1
	statusUsage  = 2
)

// These are set by the release build.
var version, commit string

// errReported ends a command that has already said what failed.
var errReported = errors.New("failed")

// A usageError is a mistake on the command line that only a command itself can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(run(os.Args)) }

func run(args []string) int {
	a := new(app)
	root := a.command()
	args, err := mountHelperArgs(root, args)
	if err != nil {
		complain(err)
		return statusUsage
	}
	// pflag would take Hadoop's spelling for a run of one-letter flags.
	if i := slices.Index(args, "-ignoreCrc"); i >= 0 && !slices.Contains(args[:i], "--") {
		args[i] = "--ignore-crc"
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	a.close()
	if a.stdout.err != nil {
		complain(a.stdout.err)
		return statusFailed
	}
	switch _, usage := errors.AsType[usageError](err); {
	case err == nil:
		return 0
	case usage || !a.running:
		complain(errors.New(advised(err, fmt.Sprintf("see `%s --help`", cmd.CommandPath()))))
		return statusUsage
	case !errors.Is(err, errReported):
		complain(err)
	}
	return statusFailed
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "hcfs",
		Short: "Read compressed logs, SequenceFiles and ORC, Parquet and Avro tables as plain text",
		Long: `hcfs shows the files of a Hadoop lake as plain text and CSV, with fast random reads.
Each flag can also be set in the environment: --index-dir is HCFS_INDEX_DIR.`,
		Example: `  hcfs mount /var/log /tmp/logs && grep -r timeout /tmp/logs
  hcfs text events.seq t.orc`,
		Version:       versionText(),
		SilenceUsage:  true,
		SilenceErrors: true,
		Args:          cobra.NoArgs,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := flagsFromEnvironment(cmd.Flags())
			a.running = err == nil
			return err
		},
		RunE: func(*cobra.Command, []string) error { return usagef("a command is needed, such as mount or text") },
	}
	root.SetOut(&a.stdout)
	a.addFlags(root.PersistentFlags())
	root.AddCommand(a.mountCommand(), unmountCommand(), statusCommand(), a.textCommand(), a.indexCommand(), a.verifyCommand(), a.inspectCommand())
	return root
}

func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "HCFS_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !f.Changed && f.Name != "help" && f.Name != "version" {
			if bad := flags.Set(f.Name, value); bad != nil {
				err = fmt.Errorf("%s: %w", name, bad)
			}
		}
	})
	return err
}

func versionText() string {
	release, revision := version, commit
	if info, ok := debug.ReadBuildInfo(); ok {
		release = cmp.Or(release, info.Main.Version)
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				revision = cmp.Or(revision, s.Value)
			}
		}
	}
	return fmt.Sprintf("%s, commit %s", release, cmp.Or(revision, "unknown"))
}
